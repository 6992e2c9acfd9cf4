package record_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/pkg/record"
	"weir/pkg/record/recordtest"
)

// expectFields checks the text of each field of a chunk's first record, on arrival and after being held.
func expectFields(t *testing.T, chunk string, want map[string]string) {
	t.Helper()
	var fields record.Fields
	for source := range want {
		if _, err := fields.Parse(source); err != nil {
			t.Fatalf("%s: %v", source, err)
		}
	}
	reader := record.NewReader(&fields)
	read := func() *record.Record {
		reader.Reset(tag, []byte(chunk))
		reader.Read()
		return reader.Record(0)
	}
	arrived := read()
	for _, r := range []*record.Record{arrived, fields.Open(&arrived.Entry)} {
		for _, field := range fields.All() {
			got := "missing"
			if value := r.Get(field); value != nil {
				got = string(value.AppendText(nil))
			}
			if got != want[field.Source] {
				t.Errorf("%s is %q, want %q", field.Source, got, want[field.Source])
			}
		}
	}
	allocations := testing.AllocsPerRun(5, func() {
		r := fields.Open(&arrived.Entry)
		for _, field := range fields.All() {
			r.Get(field)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

var tag = []byte("kube.shop.cart")

func TestDottedKeysAndTheTag(t *testing.T) {
	body := `{"a.b":1,"a":{"b":2,"c":{"d.e":3,"f":{"g":4}},"none":null},"a.c":{"h":5},"a.none":null,"x.y":null,"x":{"y":6},"TAG":7,` +
		`"k":{"labels":{"app.kubernetes.io/name":"cart"}},"list":[{"p.q":8}],"m":{"it's":9}}`
	expectFields(t, recordtest.Entries(body), map[string]string{
		"a.b": "1", "$a.b": "1", "$.a.b": "2", "$a['b']": "2", "$['a.b']": "1", "$['x.y']": "missing", "x.y": "6",
		"a.c.d.e": "3", "a.c.f.g": "4", "a.c.h": "5", "$a.c['f']['g']": "4", "$.a.c.d.e": "missing", "a.none": "missing", "a.b.c": "missing",
		"k.labels.app.kubernetes.io/name": "cart", "$list[0]['p.q']": "8", "$m['it''s']": "9", "a.": "missing", ".a": "missing",
		"$TAG": "kube.shop.cart", "$TAG[0]": "kube", "$TAG[2]": "cart", "$TAG[3]": "missing", "TAG": "7", "$['TAG']": "7",
	})
}

func TestTheLastOfRepeatedMapsWins(t *testing.T) {
	expectFields(t, recordtest.Entries(`{"a":{"b":1,"c":2},"a":{"c":3}}`), map[string]string{"a.b": "missing", "a.c": "3"})
}

func TestMetadataIsSearchedFromNearToFar(t *testing.T) {
	group := recordtest.GroupStart(`{"resource":{"attributes":{"service.name":"pay","a":"r","b":"r","c":"r","d":"r"}},` +
		`"scope":{"name":"lib","attributes":{"a":"s","b":"s","c":"s"}}}`)
	otlp := "\x84\xa8trace_id\xc4\x04\x0a\xbc\x00\xff" + recordtest.Pack(`{"severity_text":"ERROR","event_name":"e",` +
		`"attributes":{"a":"l","b":"l","severity_text":"mine","http":{"status":500}}}`)[1:]
	otlp = strings.Replace(otlp, "\x00\x00\x00\x03", "", 1) // the size of a map32
	metadata := "\x82\xa4otlp" + otlp + "\xa4node\xa2n1"
	header := strings.TrimSuffix(recordtest.Header, "\x80")
	expectFields(t, group+header+metadata+recordtest.Pack(`{"a":"body","span_id":null}`), map[string]string{
		"a": "body", "b": "l", "c": "s", "d": "r", "service.name": "pay", "$['service.name']": "pay", "http.status": "500", "node": "n1",
		"trace_id": "0abc00ff", "$otlp['trace_id']": "0abc00ff", "severity_text": "ERROR", "event_name": "e", "scope.name": "lib",
		"span_id": "missing", "resource": "missing", "name": "missing",
	})
}

func TestEachRecordHasItsOwnGroup(t *testing.T) {
	var fields record.Fields
	service, _ := fields.Parse("service.name")
	of := func(name string) string {
		return recordtest.GroupStart(`{"resource":{"attributes":{"service.name":"`+name+`"}}}`) + recordtest.Entries(`{}`, `{}`) + recordtest.GroupEnd
	}
	var got []byte
	record.NewReader(&fields).Records(tag, []byte(of("a")+of("b")+recordtest.Entries(`{}`)), func(r *record.Record) { got = r.Get(service).AppendText(got) })
	if string(got) != "aabb" {
		t.Errorf("got %q", got)
	}
}

func TestPathsLeadIntoJSONText(t *testing.T) {
	line := ` {"level":"a\"\n\u00e9\ud83d\ude00","n":-1.5e2,"big":18446744073709551615,"ok":true,"none":null,"le\u0076el2":2,` +
		`"http":{"status":500,"hops":[1,{"ip":"x"}]},"a.b":1,"inner":"{\"deep\":3}","twice":1,"twice":2}` + "\r\n"
	body := fmt.Sprintf(`{"log":%q,"cut":%q,"plain":"level","array":"[1]","in":{"msg":"{\"a\":4}"}}`, line, line[:40])
	expectFields(t, recordtest.Entries(body), map[string]string{
		"log.level": "a\"\né😀", "log.n": "-150", "log.big": "18446744073709551615", "log.ok": "true", "log.none": "missing", "log.level2": "2",
		"log.http.status": "500", "$log['http']['hops'][1]['ip']": "x", "log.a.b": "1", "log.inner.deep": "3", "log.twice": "2", "in.msg.a": "4",
		"log.gone": "missing", "cut.level": "missing", "plain.level": "missing", "$array[0]": "missing",
	})
}

func TestPlaceholdersAreNoIdentifiers(t *testing.T) {
	zeros := strings.Repeat("0", 16)
	for text, want := range map[string]bool{
		"": true, "-": true, zeros: true, zeros + zeros: true, "00000000-0000-0000-0000-000000000000": true,
		"0": false, "--": false, zeros[1:]: false, zeros[1:] + "-": false, zeros + "1": false, strings.Repeat("-", 20): false,
	} {
		var fields record.Fields
		id, _ := fields.Parse("id")
		if got := recordtest.First(&fields, recordtest.Entries(fmt.Sprintf(`{"id":%q}`, text))).Identifier(id); (got == nil) != want {
			t.Errorf("%q is the identifier %q", text, got)
		}
	}
}

func TestAComputedFieldIsWorkedOutOnceAndOnlyWhenNeeded(t *testing.T) {
	var fields record.Fields
	calls := 0
	fields.Define(&record.Computed{Name: "c", Compute: func(*record.Record) record.Value {
		calls++
		return valueOf(fmt.Sprintf(`{"n":%d}`, calls))
	}})
	whole, _ := fields.Parse("c")
	inside, _ := fields.Parse("c.n")
	var got []byte
	record.NewReader(&fields).Records(tag, []byte(recordtest.Entries(`{"c":1}`, `{}`, `{"c":1}`)), func(r *record.Record) {
		if len(r.Body()) > len(recordtest.Pack(`{}`)) && r.Get(whole) != nil {
			got = r.Get(inside).AppendText(got)
		}
	})
	if string(got) != "12" || calls != 2 {
		t.Errorf("got %q after %d calls", got, calls)
	}
}

func TestTagTemplates(t *testing.T) {
	for source, want := range map[string]string{
		"$TAG.done": "kube.shop.cart.done", "out.$TAG[1].$TAG[0]": "out.shop.kube", "out": "out", "$TAG": "kube.shop.cart", "$TAG[9]": "kube.shop.cart",
		"$TAG[1]$TAG[2]": "shopcart", "": "kube.shop.cart",
	} {
		template := record.ParseTagTemplate(source)
		if got := template.Append(nil, tag); string(got) != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

// kubernetesChunk returns records of about 1 KB, as the kubernetes filter leaves them, each with its keys in another order.
func kubernetesChunk(records int) []byte {
	random := rand.New(rand.NewPCG(5, 6))
	object := func(members ...string) string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return "{" + strings.Join(members, ",") + "}"
	}
	var chunk strings.Builder
	for i := range records {
		line := object(`"level":"info"`, fmt.Sprintf(`"trace_id":"%032x"`, random.Uint64()), `"status":200`,
			`"msg":"GET /shop/cart/items/4711?currency=EUR finished in 23 ms"`, `"time":"2026-03-01T00:00:00.123456Z"`)
		labels := object(`"app.kubernetes.io/name":"cart"`, `"app.kubernetes.io/version":"1.24.3"`, `"pod-template-hash":"5d9c7b8f6"`, `"team":"shop"`)
		kubernetes := object(fmt.Sprintf(`"pod_name":"cart-5d9c7b8f6-%05d"`, i%50), `"namespace_name":"shop"`, `"labels":`+labels,
			`"pod_id":"0d9e2c1a-7f3b-4c55-9a1e-3b6f8d2e4c70"`, `"host":"ip-10-0-12-7.eu-west-1.compute.internal"`, `"container_name":"cart"`,
			`"annotations":`+object(`"prometheus.io/scrape":"true"`, `"prometheus.io/port":"9090"`), `"pod_ip":"10.0.12.84"`,
			`"docker_id":"`+strings.Repeat("ab", 32)+`"`, `"container_image":"registry.example.com/shop/cart:1.24.3"`)
		chunk.WriteString(recordtest.Entries(object(fmt.Sprintf(`"log":%q`, line), `"stream":"stdout"`, `"_p":"F"`, `"level":"info"`,
			`"time":"2026-03-01T00:00:00.123456789Z"`, `"kubernetes":`+kubernetes,
			`"http":`+object(`"method":"GET"`, `"status":"200"`, fmt.Sprintf(`"seconds":"0.%03d"`, i%1000)))))
	}
	return []byte(chunk.String())
}

func BenchmarkKubernetesRecords(b *testing.B) {
	const records = 1000
	chunk := kubernetesChunk(records)
	for _, sources := range []string{"", "level", "http.seconds", "http.seconds kubernetes.pod_name", "kubernetes.labels.team", "log.level log.trace_id"} {
		b.Run(sources, func(b *testing.B) {
			var fields record.Fields
			for source := range strings.FieldsSeq(sources) {
				fields.Parse(source)
			}
			reader := record.NewReader(&fields)
			for b.Loop() {
				reader.Records(tag, chunk, func(r *record.Record) {
					for _, field := range fields.All() {
						value := r.Get(field)
						if _, isNumber := value.Number(); value == nil || isNumber != (field.Source == "http.seconds") {
							b.Fatalf("%s is %q", field.Source, value)
						}
					}
				})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*records), "ns/record")
		})
	}
}
