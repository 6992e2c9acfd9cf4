package functions

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"weir/pkg/proptest"
)

func pattern(text string) string { return string(new(LineReader).AppendPattern(nil, []byte(text))) }

func TestPatternIsReadable(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                "",
		"user 42 timed out after 3.5s":                    "user <*> timed out after <*>",
		"user 7 timed out after 850µs.\r\n":               "user <*> timed out after <*>.",
		"open /var/lib/app/data: no such file":            "open <*>: no such file",
		`open C:\Users\ann\a.txt failed`:                  "open <*> failed",
		"GET https://a.test/x?q=shoes failed":             "GET <*> failed",
		"GET /search?q=shoes&page=two failed":             "GET <*> failed",
		"lookup db.example.com: no such host":             "lookup <*>: no such host",
		"mail to <ann@example.org> bounced":               "mail to <<*>> bounced",
		"peer [fe80::ab:cafe:1]:80 left":                  "peer [<*>]:<*> left",
		"link aa:bb:cc:0d:ee:ff is up":                    "link <*> is up",
		"since Sun Jul  3 07:24:34 UTC 2005 ok":           "since <*> ok",
		"May not read":                                    "May not read",
		"retry 1, 2, 3 of 4":                              "retry <*> of <*>",
		"retrying...3":                                    "retrying...<*>",
		"wrote 5.7 KB   in\t12 ms":                        "wrote <*> in <*>",
		"pod web-xkqzp evicted":                           "pod <*> evicted",
		"unknown column 'price' in 'field list'":          "unknown column '<*>' in 'field list'",
		"can't read, won't write":                         "can't read, won't write",
		"Invalid user ann from 192.0.2.1":                 "Invalid user <*> from <*>",
		`level=warn user=ann msg="took 5s"`:               `level=warn user=<*> msg="took <*>"`,
		`{"userName":"Ann Lee","msg":"left"}`:             `{"userName":"<*>","msg":"left"}`,
		`"GET /a HTTP/1.1" 503 120`:                       `"GET <*>" 503 <*>`,
		"\x1b[31mERROR\x1b[0m disk 3 is full":             "ERROR disk <*> is full",
		"用户42登录失败":                                        "用户<*>登录失败",
		`#033[31mERROR#033[0m in#012line #12`:             "ERROR in line #<*>",
		`{"msg":"\u001b[1;31m\u652f\u4ed8\u001b[0m 5\n"}`: `{"msg":"支付 <*> "}`,
		`body="{\"user\":\"ann\",\"msg\":\"\\u00e9\"}"`:   `body="{"user":"<*>","msg":"é"}"`,
		`bad agent \xE6\x94\xAF`:                          "bad agent 支",
		`open C:\temp\new\u1234.txt failed`:               "open <*> failed",
		`{"e":"open C:\\temp\\new failed"}`:               `{"e":"open <*> failed"}`,
		"\x1b[36muser\x1b[0m=ann left":                    "user=<*> left",
		"失败，id=42，原因=超时":                                  "失败，id=<*>，原因=超时",
		"user=张三，user=José；user=田中が失敗":                    "user=<*>，user=<*>；user=<*>が失敗",
		"disk7\u00a0failed":                               "<*>\u00a0failed",
		"заказ42 за 5μs":                                  "заказ<*> за <*>",
		"example.com/shop/v2/cart.(*Server).Handle(0xc000123, {0x1})\n\t/app/cart/server.go:42 +0x1d": "example.com/shop/v2/cart.(*Server).Handle(<*>, {<*>}) <*>",
		"I/O error on read/write": "I/O error on read/write",
	} {
		if got := pattern(text); got != want {
			t.Errorf("pattern(%q) = %q, want %q", text, got, want)
		}
	}
}

func goPanic(function string) string {
	return "panic: runtime error: index out of range [5]\n\ngoroutine 7 [running]:\n" + function + "(0xc000123)\n\t/app/server.go:42 +0x1d"
}

func TestPlacesAreTheMaskedWordsBeforeTheyMerge(t *testing.T) {
	var lines LineReader
	for text, want := range map[string]string{
		"10:00:01 POST /push (400) user=ann in 5 ms":                `<*> POST <*> (<*>) user=<*> in <*> ["/push" "400" "ann" "5" "ms"]`,
		"[15/Jan/2026:09:00:01] 2026-01-15T09:00:01.5Z 10.0.0.1:80": `[<*>] <*> ["15/Jan/2026" "10.0.0.1" "80"]`,
		`\u001b[31mevent=oauth2_login \u0034`:                       `event=<*> ["oauth2_login" "4"]`,
		"nothing":                                                   `nothing []`,
	} {
		if pattern, places := lines.Pattern([]byte(text)); fmt.Sprintf("%s %q", pattern, places) != want {
			t.Errorf("%s gives %s %q, want %s", text, pattern, places, want)
		}
	}
}

func TestPatternKeepsMessagesApart(t *testing.T) {
	long := strings.Repeat("at some frame ", 200)
	huge := strings.Repeat("payload 17 ", 100_000)
	for _, pair := range [][2]string{
		{"user created", "user deleted"},
		{`level=info msg="started"`, `level=info msg="stopped"`},
		{"msg=hello", "msg=goodbye"},
		{"status=sent", "status=bounced"},
		{"status=200", "status=500"},
		{"session=expired", "session=valid"},
		{"event_name=login", "event_name=logout"},
		{`{"level":"info","msg":"login"}`, `{"level":"info","msg":"logout"}`},
		{`{"event": "login"}`, `{"event": "logout"}`},
		{`failed with "connection refused"`, `failed with "permission denied"`},
		{`state is "running"`, `state is "failed"`},
		{`state is 'NEW'`, `state is 'GONE'`},
		{"java.lang.NullPointerException", "java.lang.IllegalStateException"},
		{"io.http2.StreamClosed", "io.http2.StreamReset"},
		{"Base64DecodeError", "Base64EncodeError"},
		{"reloadSettings17", "deleteSettings17"},
		{"disk0.full", "disk0.slow"},
		{"s3_upload_failed", "s3_upload_started"},
		{"order.payment.captured", "order.payment.refund"},
		{"getHTTPResponseID", "setHTTPResponseID"},
		{"node 3 added", "node 3 dead"},
		{"用户42登录失败", "用户42登录成功"},
		{"ошибка 5 чтения", "ошибка 5 записи"},
		{`{"msg":"\u652f\u4ed8"}`, `{"msg":"\u78c1\u76d8"}`},
		{`\u001b[31mERROR\u001b[0m x`, `\u001b[31mWARN\u001b[0m x`},
		{`#033[31mERROR x`, `#033[31mWARN x`},
		{`\x1b[31mERROR x`, `\x1b[31mWARN x`},
		{`id=42\nrefused`, `id=42\ntimeout`},
		{"失败，id=42，原因=超时", "失败，id=42，原因=拒绝"},
		{"id=42실패", "id=42성공"},
		{"id=42ล้มเหลว", "id=42สำเร็จ"},
		{"id=42،خطأ", "id=42،نجاح"},
		{"GET https://a.test/x失败", "GET https://a.test/x成功"},
		{`error "支付失败"`, `error "磁盘已满"`},
		{goPanic("example.com/shop/cart.(*Server).Handle"), goPanic("example.com/shop/pay.(*Server).Handle")},
		{goPanic("example.com/shop/cart/api.Handle.func1"), goPanic("example.com/shop/pay/api.Handle.func1")},
		{goPanic("s3.(*Client).Do"), goPanic("oauth2.(*Client).Do")},
		{goPanic("example.com/shop/cart.Map[...]"), goPanic("example.com/shop/pay.Map[...]")},
		{fmt.Sprintf("%q", goPanic("k8s.io/a/cart.Run")), fmt.Sprintf("%q", goPanic("k8s.io/a/pay.Run"))},
		{long + "timeout", long + "refused"},
		{huge + "timeout", huge + "refused"},
		{"sent " + huge, "lost " + huge},
	} {
		if a, b := pattern(pair[0]), pattern(pair[1]); a == b {
			t.Errorf("%.60q and %.60q both give %.60q", pair[0], pair[1], a)
		}
	}
}

// Some random ids have no digit. Each one that is missed is a line that is not deduplicated.
func TestPatternMasksEveryRandomID(t *testing.T) {
	const hex, letters = "0123456789abcdef", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		format, alphabet string
		length, most     int
	}{
		{"request %s failed", hex, 6, 1},
		{"request %s failed", hex, 8, 1},
		{"request req-%s failed", hex, 6, 1},
		{"request req_%s failed", hex, 8, 1},
		{"request %s: failed", strings.ToUpper(hex), 10, 1},
		{"request %s failed", hex, 32, 1},
		{"pod web-%s failed", "bcdfghjklmnpqrstvwxz2456789", 5, 1},
		{"request_id=%s failed", letters, 12, 1},
		{"request %s failed", letters + "0123456789", 22, 30},
	} {
		patterns := map[string]bool{}
		id := make([]byte, c.length)
		for range 10_000 {
			for i := range id {
				id[i] = c.alphabet[random.IntN(len(c.alphabet))]
			}
			patterns[pattern(fmt.Sprintf(c.format, id))] = true
		}
		if len(patterns) > c.most {
			t.Errorf("%q with ids of %d characters gives %d patterns, want at most %d", c.format, c.length, len(patterns), c.most)
		}
	}
}

func TestPatternOfAHugeLineIsBounded(t *testing.T) {
	for _, piece := range []string{"a", "1", "word ", "1 a ", "é", "語", `user="`, "a '", "a.", "a..", "\x1b[", "May ", " ", "/", "1я", `\`, `\u0041`} {
		text := bytes.Repeat([]byte(piece), 1<<20/len(piece))
		got := new(LineReader).AppendPattern(nil, text)
		if len(got) > maxPattern || cap(got) > 8*headBytes || !utf8.Valid(got) {
			t.Errorf("1 MB of %q gives %d bytes in a buffer of %d: %.40q", piece, len(got), cap(got), got)
		}
	}
}

func TestPatternOfAnyText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "ab", "user", "for ", "id", "7", "404", "status", "May", "Error", "KB", "é", "語",
		" ", "  ", "\n", "=", ":", `"`, "'", `\`, "/", ".", "-", "_", "@", "?", ",", "\x1b[", "m", "я", "(", `\u00e9`, "#012", "C:"})
	proptest.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		alone := pattern(text)
		if after := string(new(LineReader).AppendPattern([]byte(mask), []byte(text))); after != mask+alone {
			t.Fatalf("appending gives %q, and the pattern alone is %q", after, alone)
		}
		if !utf8.ValidString(alone) {
			t.Fatalf("%q is not UTF-8", alone)
		}
	})
}

func FuzzPattern(f *testing.F) {
	for _, line := range benchmarkLines {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := new(LineReader).AppendPattern(nil, text)
		if len(got) > maxPattern || utf8.Valid(text) && !bytes.Contains(text, []byte(`\x`)) && !utf8.Valid(got) {
			t.Fatalf("got %q", got)
		}
	})
}

// Each line has 100 bytes.
var benchmarkLines = map[string]string{
	"prose":  "Connection from 192.0.2.17 port 51234 was closed after 3.5s because the upstream pool had no workers",
	"logfmt": `level=error user=ann request_id=9f86d081884c msg="could not reach the payment service" elapsed=12.5s`,
	"dense":  "2026-03-01T10:00:00.123Z INFO [worker-7] Received block blk_42941157168 of size 67108 from /10.2.4.2",
}

func BenchmarkPattern(b *testing.B) {
	for name, line := range benchmarkLines {
		b.Run(name, func(b *testing.B) {
			text, buffer := []byte(line), make([]byte, 0, 256)
			var lines LineReader
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				buffer = lines.AppendPattern(buffer[:0], text)
			}
		})
	}
}
