// Command pack archives a release folder, as zip for Windows and tar.gz
// otherwise, and adds its digest to SHA256SUMS beside it.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: pack FOLDER")
	}
	if err := pack(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func pack(dir string) error {
	var archive bytes.Buffer
	var err error
	path := dir + ".tar.gz"
	if strings.Contains(filepath.Base(dir), "-windows-") {
		w := zip.NewWriter(&archive)
		path, err = dir+".zip", errors.Join(w.AddFS(os.DirFS(dir)), w.Close())
	} else {
		compressed := gzip.NewWriter(&archive)
		w := tar.NewWriter(compressed)
		err = errors.Join(w.AddFS(os.DirFS(dir)), w.Close(), compressed.Close())
	}
	if err != nil {
		return err
	}
	sums := filepath.Join(filepath.Dir(dir), "SHA256SUMS")
	listed, _ := os.ReadFile(sums)
	listed = fmt.Appendf(listed, "%x  %s\n", sha256.Sum256(archive.Bytes()), filepath.Base(path))
	return errors.Join(os.WriteFile(path, archive.Bytes(), 0o644), os.WriteFile(sums, listed, 0o644))
}
