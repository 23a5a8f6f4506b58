// Checks gemfall's checkpoints and proofs with the packages behind Go's checksum database.
// It reads the evidence as JSON from standard input, and prints how many proofs held.
package main

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

type inclusion struct {
	Index  int64
	Leaf   string
	Hashes []string
}

var evidence struct {
	Keys     []string
	Leaves   []string
	Sessions []struct {
		Checkpoint  string
		Seal, Close *inclusion
	}
	Extensions []struct {
		From       int64
		Checkpoint string
		Hashes     []string
	}
}

var stored []tlog.Hash

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func read(indexes []int64) (hashes []tlog.Hash, _ error) {
	for _, index := range indexes {
		hashes = append(hashes, stored[index])
	}
	return
}

func root(size int64) tlog.Hash {
	hash, err := tlog.TreeHash(size, tlog.HashReaderFunc(read))
	check(err)
	return hash
}

// Opens a checkpoint with each key, and holds its root to the leaves. Gives its size.
func open(checkpoint string) (size int64) {
	for _, key := range evidence.Keys {
		verifier, err := note.NewVerifier(key)
		check(err)
		opened, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
		check(err)
		lines := strings.Split(opened.Text, "\n")
		size, err = strconv.ParseInt(lines[1], 10, 64)
		check(err)
		own := root(size)
		if lines[0] != verifier.Name() || lines[2] != base64.StdEncoding.EncodeToString(own[:]) {
			log.Fatal("wrong origin or root: ", opened.Text)
		}
	}
	return
}

func decode(texts []string) []tlog.Hash {
	hashes := make([]tlog.Hash, len(texts))
	for index, text := range texts {
		_, err := hex.Decode(hashes[index][:], []byte(text))
		check(err)
	}
	return hashes
}

func main() {
	check(json.NewDecoder(os.Stdin).Decode(&evidence))
	for index, leaf := range evidence.Leaves {
		hashes, err := tlog.StoredHashes(int64(index), []byte(leaf), tlog.HashReaderFunc(read))
		check(err)
		stored = append(stored, hashes...)
	}
	leaves := 0
	for _, proof := range evidence.Sessions {
		size := open(proof.Checkpoint)
		for _, at := range []*inclusion{proof.Seal, proof.Close} {
			if at != nil {
				leaf := tlog.RecordHash([]byte(at.Leaf))
				check(tlog.CheckRecord(decode(at.Hashes), size, root(size), at.Index, leaf))
				leaves++
			}
		}
	}
	for _, proof := range evidence.Extensions {
		size := open(proof.Checkpoint)
		check(tlog.CheckTree(decode(proof.Hashes), size, root(size), proof.From, root(proof.From)))
	}
	fmt.Println(leaves, "inclusions,", len(evidence.Extensions), "extensions")
}
