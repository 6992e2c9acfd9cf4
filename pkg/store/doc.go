// Package store keeps an instance's state in a write-ahead journal. docs/dev/store-format.md has the layout.
//
// A file is a header and then frames. Each frame has what changed in one step of the
// instance. A new file also gets a copy of the older state, a little in each frame, and
// is complete once it needs no other file. That is how the journal is compacted.
//
// These invariants hold at every instant. crash_test.go cuts every file operation to check them.
//
//  1. A frame is written in order, and has a checksum. A reader takes whole frames up to
//     the first that is not, so it always gets a state that the instance really had.
//  2. When Commit returns, and no failure has been reported, the files give the state that it
//     was called with. So a killed process loses nothing.
//  3. When Sync returns nil, the disk has every frame that was committed before it was called.
//     So a power cut costs only what came after.
//  4. PATH is always complete. Another file gets that name only when it is complete and synced.
//  5. PATH.next names the file that it follows, and that file's final size. It counts only
//     if it follows PATH, and is either complete or starts exactly where PATH ends.
//  6. PATH.tmp follows nothing, and is never read.
//  7. No file is written again after a failed write or sync, or after a restart. A new one replaces it.
//  8. A parking file is synced before the frame that names it, and removed after the frame that strikes off its last batch.
//  9. The other files together stay under four times Settings.MaxBytes, apart from PATH.tmp and the frame being written.
package store
