package jsonscan_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/agentfold/agentfold/gateway/jsonscan"
)

var seeds = []string{
	`{}`, `[]`, `null`, `-0.5e+10`, `01`, `1.`, `tru`, `{"a":1,}`, `[1 2]`, `{"a" 1}`, `{"a":"b}`, `{} x`, "{}\x00",
	`{"a":"\\","b":"\"","\u0063":[1,{"d":null}]}`,
	`{"usage":{"n":1,"s":"}\"{"},"x":{"usage":2},"y":["usage"],"z":"usage","tier" : "a,b"}`,
	`{"text":"\"usage\":{}","x\"usage":1,"data":[{"e":[` + strings.Repeat("0.125,", 40) + `1]}],"usage":[1,[2]]}`,
}

// FuzzScanner holds the Scanner against encoding/json.
func FuzzScanner(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var s jsonscan.Scanner
		s.Reset(data)
		s.Skip()
		err, valid := s.Finish(), json.Valid(data)
		switch {
		case valid && err != nil && !strings.Contains(err.Error(), "nested"):
			t.Fatalf("refused valid JSON: %v", err)
		case !valid && err == nil && !bytes.Contains(data, []byte(`"`)):
			t.Fatal("accepted invalid JSON")
		case !valid && err == nil && !faultIsInString(data):
			t.Fatal("accepted a fault outside a string")
		}

		want := map[string]json.RawMessage{}
		if !utf8.Valid(data) || json.Unmarshal(data, &want) != nil || want == nil {
			return
		}
		got := map[string]json.RawMessage{}
		s.Reset(data)
		for key := range s.Members() {
			got[string(key)] = s.Skip()
		}
		if diff := cmp.Diff(want, got); s.Finish() == nil && diff != "" {
			t.Fatalf("members (-want +got):\n%s", diff)
		}
	})
}

func faultIsInString(data []byte) bool {
	err := json.Unmarshal(data, new(json.RawMessage))
	return strings.Contains(err.Error(), "in string") || strings.Contains(err.Error(), "escape")
}

// FuzzSkimmer holds the Skimmer against encoding/json, however the input is cut.
func FuzzSkimmer(f *testing.F) {
	for _, seed := range seeds {
		for _, size := range []uint8{0, 1, 6, 255} {
			f.Add([]byte(seed), size)
		}
	}
	keys := []string{"usage", "tier"}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		var k jsonscan.Skimmer
		k.Reset(keys, "usage")
		for piece := range slices.Chunk(data, int(size)+1) {
			k.Feed(piece)
		}
		var all, got map[string]json.RawMessage
		if json.Unmarshal(data, &all) != nil || bytes.Contains(data, []byte(`\u`)) {
			return
		}
		if err := json.Unmarshal(k.Object(), &got); err != nil {
			t.Fatalf("kept %s: %v", k.Object(), err)
		}
		for _, key := range keys {
			if !bytes.Equal(all[key], got[key]) {
				t.Fatalf("%s = %s, want %s", key, got[key], all[key])
			}
		}
	})
}

func TestDuplicatesAreComparedUnescaped(t *testing.T) {
	for input, want := range map[string]bool{
		`{"model":1,"model":2}`:      true,
		`{"model":1,"mod\u0065l":2}`: true,
		`{"model":1,"Model":2}`:      false,
		`{"a":{"b":1},"b":{"a":1}}`:  false,
	} {
		var s jsonscan.Scanner
		s.Reset([]byte(input))
		for range s.Members() {
			for range s.Members() {
				s.Skip()
			}
		}
		if _, got := errors.AsType[*jsonscan.DuplicateError](s.Finish()); got != want {
			t.Errorf("%s: duplicate = %t, want %t", input, got, want)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	var s jsonscan.Scanner
	s.Reset(bytes.Repeat([]byte("["), 1<<20))
	s.Skip()
	if err := s.Finish(); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("error = %v, want one about nesting", err)
	}
}
