package main

import (
	"io/fs"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentfold/agentfold/apis"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../..")
	generated, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range generated {
		got, _ := os.ReadFile(path) // A missing file differs too.
		if diff := cmp.Diff(string(got), string(want)); diff != "" {
			t.Errorf("%s is out of date: run make generate (-file +generated):\n%s", path, diff)
		}
	}
	err = fs.WalkDir(apis.FS, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && generated[path] == nil {
			t.Errorf("%s has no Go type: delete it", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
