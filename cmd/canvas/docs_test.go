package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"
	"github.com/urfave/cli/v2"
)

var repository = os.DirFS("../..")

// page is what a Markdown file holds that can go stale.
type page struct{ links, anchors, blocks, spans []string }

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// manual reads every page, by its path.
func manual(t *testing.T) map[string]page {
	top, _ := fs.Glob(repository, "*.md")
	docs, _ := fs.Glob(repository, "docs/*.md")
	if top == nil || docs == nil {
		t.Fatal("the manual is missing")
	}
	pages := map[string]page{}
	for _, name := range append(top, docs...) {
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			t.Fatal(err)
		}
		var p page
		// Tables are left as text, so that a bar in a cell hides nothing.
		blackfriday.New(blackfriday.WithExtensions(blackfriday.FencedCode)).Parse(text).Walk(func(n *blackfriday.Node, entering bool) blackfriday.WalkStatus {
			switch {
			case !entering:
			case n.Type == blackfriday.Link || n.Type == blackfriday.Image:
				p.links = append(p.links, string(n.Destination))
			case n.Type == blackfriday.Heading: // as GitHub names it
				p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(textOf(n)), ""), " ", "-"))
			case n.Type == blackfriday.CodeBlock:
				p.blocks = append(p.blocks, string(n.Literal))
			case n.Type == blackfriday.Code:
				p.spans = append(p.spans, strings.ReplaceAll(string(n.Literal), "\n", " "))
			}
			return blackfriday.GoToNext
		})
		pages[name] = p
	}
	return pages
}

func textOf(n *blackfriday.Node) string {
	text := string(n.Literal)
	for child := n.FirstChild; child != nil; child = child.Next {
		text += textOf(child)
	}
	return text
}

func TestManualsLinksResolve(t *testing.T) {
	pages := manual(t)
	for name, p := range pages {
		for _, link := range p.links {
			to, err := url.Parse(link)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			target := name
			if to.Path != "" {
				target = path.Join(path.Dir(name), to.Path)
			}
			switch _, err := fs.Stat(repository, target); {
			case to.IsAbs():
			case err != nil:
				t.Errorf("%s links to %s, which does not exist", name, link)
			case to.Fragment != "" && !slices.Contains(pages[target].anchors, to.Fragment):
				t.Errorf("%s links to %s, and there is no such heading", name, link)
			}
		}
	}
}

func TestManualsCommandsParse(t *testing.T) {
	checked := 0
	for name, p := range manual(t) {
		for i, code := range append(p.blocks, p.spans...) {
			for _, args := range commandLines(code) {
				checked++
				if err := parses(args, i < len(p.blocks)); err != nil {
					t.Errorf("%s: canvas %s: %v", name, strings.Join(args, " "), err)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("the manual shows no command")
	}
}

func TestStaleCommandsAreCaught(t *testing.T) {
	for _, line := range []string{
		"canvas trian", "$ canvas eval --limit 2 \\\n  --limt 3", "x | canvas grade - --jsn", "go run ./cmd/canvas train --steps many",
		`canvas run "a > b?" --policy`, "canvas train runs/mine",
	} {
		if found := commandLines(line); len(found) != 1 || parses(found[0], true) == nil {
			t.Errorf("%q passed as %q", line, found)
		}
	}
}

var (
	shellWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'|<>()#&;\\])+`)
	shownLine = regexp.MustCompile(`(?m)(?:^ *|[|(] ?|^[$#] |go run \./cmd/)canvas((?: +` + shellWord.String() + `)+)`)
)

// commandLines returns the arguments of each use of canvas in shell code, less any variables.
func commandLines(code string) (lines [][]string) {
	for _, match := range shownLine.FindAllStringSubmatch(strings.ReplaceAll(code, "\\\n", " "), -1) {
		var args []string
		for _, word := range shellWord.FindAllString(match[1], -1) {
			if !strings.HasPrefix(word, `"${`) {
				args = append(args, strings.Trim(word, `"'`))
			}
		}
		lines = append(lines, args)
	}
	return lines
}

// parses checks arguments against the real commands and flags. Unless they are a whole
// command line, only the names count: a sentence may leave out values or have placeholders.
func parses(args []string, whole bool) error {
	if slices.Contains([]string{"--version", "--help", "COMMAND"}, args[0]) {
		return nil
	}
	command := (&cli.App{Commands: commands()}).Command(args[0])
	if command == nil {
		return errors.New("there is no such command")
	}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Bool("help", false, "")
	for _, f := range command.Flags {
		if err := f.Apply(flags); err != nil {
			return err
		}
	}
	for rest := args[1:]; len(rest) > 0; {
		name, isFlag := strings.CutPrefix(rest[0], "--")
		name, _, _ = strings.Cut(name, "=")
		switch {
		case isFlag && flags.Lookup(name) == nil:
			return fmt.Errorf("there is no --%s", name)
		case whole && isFlag:
			if err := flags.Parse(rest); err != nil {
				return err
			}
			rest = flags.Args()
		case whole && command.ArgsUsage == "":
			return fmt.Errorf("unexpected argument %q", rest[0])
		default:
			rest = rest[1:]
		}
	}
	return nil
}
