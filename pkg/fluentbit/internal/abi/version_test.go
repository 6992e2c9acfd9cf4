package abi

import "testing"

func TestVersions(t *testing.T) {
	for version, want := range map[string]string{
		"3.2.3": "known", "3.10.1": "known", "4.0.0": "known", "4.2.3.1": "known", "5.1.9": "known",
		"5.2.0": "newer", "5.10.0": "newer",
		"3.2.0": "refused", "3.2.2": "refused", "3.1.10": "refused", "2.2.3": "refused", "6.0.0": "refused", "15.0.0": "refused", "": "refused",
	} {
		_, newer, err := checkVersion(`fluentbit_build_info{hostname="a",version="` + version + `",os="linux"} = 1`)
		if (err != nil) != (want == "refused") || newer != (want == "newer") {
			t.Errorf("%q: got newer %v and the error %v, want it %s", version, newer, err, want)
		}
	}
}
