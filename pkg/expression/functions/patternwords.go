package functions

import "bytes"

// isPath tells /var/log and a/b/c from I/O and read/write.
func isPath(word []byte) bool {
	return word[0] == '/' || word[0] == '.' || word[0] == '~' || bytes.Count(word, []byte("/")) >= 2
}

// isQualifiedName tells a function in a stack trace, such as example.com/shop/cart.Handle, from a path. Both are followed by a bracket.
func isQualifiedName(word []byte) bool {
	return isLetter(word[0]) && bytes.LastIndexByte(word, '.') > bytes.LastIndexByte(word, '/') && !isHostOrFile(word)
}

// isHostOrFile goes by the last label, since classes and events have dots in their names too.
func isHostOrFile(word []byte) bool {
	lastDot := bytes.LastIndexByte(word, '.')
	if bytes.IndexByte(word, '@') > 0 {
		return true
	}
	if lastDot <= 0 {
		return false
	}
	label := word[lastDot+1:]
	switch string(label) {
	case "com", "net", "org", "edu", "gov", "io", "local", "localdomain", "internal", "svc", "lan", "example",
		"txt", "log", "csv", "json", "xml", "yaml", "yml", "html", "pdf", "jpg", "jpeg", "png", "gif", "zip", "gz", "tmp", "dat":
		return true
	case "id", "db", "ok", "up", "on", "go", "py", "js", "ts", "rb", "rs", "cc":
		return false
	}
	isCountry := len(label) == 2 && isLower(label[0]) && isLower(label[1])
	switch string(label) {
	case "info", "biz", "dev", "app", "cloud", "corp", "test", "arpa":
		isCountry = true
	}
	return isCountry && bytes.IndexByte(word, '.') < lastDot
}

// endsInID knows two suffixes that may have no digit: hexadecimal, and the five characters without
// a vowel that Kubernetes adds to a pod's name.
func endsInID(word []byte) bool {
	start, vowel := len(word), false
	var facts class
	for ; classes[word[start-1]]&dash == 0; start-- {
		facts |= classes[word[start-1]]
		vowel = vowel || isVowel(word[start-1])
	}
	suffix := word[start:]
	if facts&notHex == 0 && len(suffix) >= 4 {
		return !isHexEnglish(suffix)
	}
	return len(suffix) == 5 && start > 1 && word[start-1] == '-' && !vowel && facts&(upper|dot) == 0 && string(suffix) != "https"
}

func isVowel(c byte) bool {
	const vowels = 1 | 1<<('e'-'a') | 1<<('i'-'a') | 1<<('o'-'a') | 1<<('u'-'a') | 1<<('y'-'a')
	return isLetter(c) && uint32(vowels)>>(c|0x20-'a')&1 != 0
}

// looksRandom tells a mixed-case id without a digit from a name in camel case. Most of a name's
// letters lie in syllables: runs of three or more letters in one word, with a vowel.
func looksRandom(word []byte) bool {
	const shortestID = 8
	if len(word) < shortestID {
		return false
	}
	letters, inSyllables, humps := 0, 0, 0
	for i := 0; i < len(word); {
		if !isLetter(word[i]) {
			i++
			continue
		}
		start, vowel := i, isVowel(word[i])
		for i++; i < len(word) && isLower(word[i]); i++ {
			vowel = vowel || isVowel(word[i])
		}
		letters += i - start
		if i-start >= 3 && vowel {
			inSyllables += i - start
		}
		if i < len(word) && isUpper(word[i]) && i-start > 1 {
			humps++
		}
	}
	return humps >= 2 && inSyllables*2 <= letters
}

// isCamelCase reports whether word is a name such as StreamReset.
func isCamelCase(word []byte) bool {
	lowers := 0
	for _, c := range word {
		if isLower(c) {
			lowers++
		} else if !isUpper(c) {
			return false
		}
	}
	return lowers < len(word) && lowers*3 >= len(word)*2 && !looksRandom(word)
}

// nameBeforeNumber returns the length of a long name that has a number stuck to it, or 0.
func nameBeforeNumber(word []byte) int {
	const shortestName = 12
	end := len(word)
	for end > 0 && isDigit(word[end-1]) {
		end--
	}
	if end < shortestName || !isCamelCase(word[:end]) {
		return 0
	}
	return end
}

// isConstant reports whether word is written like RUNNING or NOT_FOUND.
func isConstant(word []byte) bool {
	for _, c := range word {
		if !isUpper(c) && c != '_' {
			return false
		}
	}
	return true
}

func isHexEnglish(word []byte) bool {
	var buffer shortWord
	switch string(buffer.lower(word)) {
	case "added", "dead", "face", "feed":
		return true
	}
	return false
}

func isDateName(word []byte) bool {
	switch string(word) {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun",
		"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday",
		"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Sept", "Oct", "Nov", "Dec",
		"January", "February", "March", "April", "June", "July", "August", "September", "October", "November", "December":
		return true
	}
	return false
}

const longestUnit = len("cest")

// isUnit knows the words after a number that change with its size, or with the hour or season.
func isUnit(word []byte) bool {
	var buffer shortWord
	switch string(buffer.lower(word)) {
	case "b", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "ns", "us", "\u00b5s", "ms", "s", "sec", "am", "pm",
		"utc", "gmt", "bst", "cet", "cest", "est", "edt", "cst", "cdt", "mst", "mdt", "pst", "pdt":
		return true
	}
	return false
}

// isOutcome reports whether a word says how something went, even where a name is expected.
func isOutcome(word []byte) bool {
	var buffer shortWord
	lowered := buffer.lower(word)
	switch string(lowered) {
	case "ok", "true", "false", "yes", "no", "on", "off", "up", "down", "null", "nil", "none", "unknown", "invalid", "valid",
		"error", "fail", "failure", "fatal", "panic", "warn", "info", "debug", "success", "timeout", "done", "ready",
		"start", "stop", "open", "close", "lost", "dead", "active", "inactive", "healthy", "unhealthy", "unavailable":
		return true
	}
	return len(lowered) >= 6 && (bytes.HasSuffix(lowered, []byte("ed")) || bytes.HasSuffix(lowered, []byte("ing"))) && isWord(word)
}

// isWord tells "Expired" from an id that happens to end in "ed".
func isWord(word []byte) bool {
	var facts class
	for _, c := range word[1:] {
		if !isLetter(c) {
			return false
		}
		facts |= classes[c]
	}
	return isLetter(word[0]) && facts&notHex != 0 && facts&(lower|upper) != lower|upper
}

// isNamingKey reports whether a key's value names a person, a place or an object. It goes by the
// key's last word, so user, db.user, remote_user and remoteUser are alike.
func isNamingKey(key []byte) bool {
	start := len(key)
	for start > 0 && isLower(key[start-1]) {
		start--
	}
	word := key[start:]
	if start > 0 && isUpper(key[start-1]) {
		for start--; start > 0 && isLetter(key[start-1]) && (isLower(key[start]) || isUpper(key[start-1])); {
			start--
		}
		word = new(shortWord).lower(key[start:])
	}
	switch string(word) {
	case "name", "id", "key":
		return !describesEvent(bytes.TrimRight(key[:start], "._-"))
	case "user", "username", "userid", "ruser", "logname", "login", "acct", "account", "owner", "author", "customer", "client",
		"tenant", "org", "team", "project", "group", "email", "sender", "recipient",
		"host", "hostname", "rhost", "server", "peer", "node", "instance", "domain", "addr", "address", "ip", "helo",
		"pod", "namespace", "container", "file", "filename", "path", "dir", "url", "uri", "referer", "referrer", "agent",
		"bucket", "table", "topic", "queue", "db", "database", "index",
		"uid", "uuid", "guid", "sid", "token", "session", "request", "req", "trace", "span", "traceid", "spanid", "requestid",
		"order", "item", "product", "sku", "hash", "nonce", "etag", "city", "country", "region", "zone":
		return true
	}
	return false
}

// describesEvent knows the words that make a name or an id a part of the message, as in event_name.
func describesEvent(word []byte) bool {
	var buffer shortWord
	switch string(buffer.lower(word)) {
	case "event", "error", "err", "exception", "op", "operation", "action", "method", "level", "state", "status", "type", "msg":
		return true
	}
	return false
}

// introducesUser reports whether "user", after this text, is followed by a name and not by a verb.
func introducesUser(before []byte) bool {
	for _, phrase := range [...]string{"for ", "by ", "nvalid ", "llegal ", "nknown ", "authenticating "} {
		if bytes.HasSuffix(before, []byte(phrase)) {
			return true
		}
	}
	return false
}
