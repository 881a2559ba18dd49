// Command crosscheck type-checks packages, and all that they import, for other systems. It finds what
// a cross build would, short of linking, in a small part of the time, since it generates no code.
//
//	go run ./cmd/crosscheck ./cmd/binlogsql darwin/arm64 windows/amd64
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: crosscheck PACKAGE SYSTEM/ARCHITECTURE...")
	}
	for _, target := range os.Args[2:] {
		if err := check(os.Args[1], target); err != nil {
			log.Fatalf("%s: %v", target, err)
		}
	}
}

func check(pattern, target string) error {
	system, architecture, _ := strings.Cut(target, "/")
	loaded, err := packages.Load(&packages.Config{
		// In this mode every package is checked from its source, and none is compiled.
		Mode:       packages.NeedTypes | packages.NeedSyntax | packages.NeedDeps | packages.NeedImports,
		Env:        append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0"),
		BuildFlags: []string{"-tags=gms_pure_go"},
	}, pattern)
	switch {
	case err != nil:
		return err
	case len(loaded) == 0:
		return fmt.Errorf("no package matches %s", pattern)
	case packages.PrintErrors(loaded) > 0:
		return fmt.Errorf("%s does not build", pattern)
	}
	return nil
}
