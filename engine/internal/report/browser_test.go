package report_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

//go:embed testdata/inspector.html
var inspector string

type rendering struct {
	Tags, Attributes, Texts, Unreadable []string
	Styled, RunsScripts                 bool
}

// render opens all the pages in one browser, which is slow to start.
func render(t *testing.T, pages map[string]string) (seen map[string]rendering) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	mysqltest.Require(t, "chromium", err == nil)
	files := map[string]string{"/": inspector}
	for name, page := range pages {
		files["/"] += fmt.Sprintf(`<iframe name=%q src="/%[1]s" height="800" onload="inspect(this)"></iframe>`, name)
		files["/"+name] = page
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[r.URL.Path]
		if !found {
			t.Errorf("the page asked for %s", r.URL)
		}
		_, _ = io.WriteString(w, content)
	}))
	defer server.Close()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--user-data-dir=" + t.TempDir(), "--dump-dom"}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, chromium, append(args, server.URL)...)
	cmd.WaitDelay = 10 * time.Second
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v", err)
	}
	_, result, _ := strings.Cut(string(dom), "<output>")
	result, _, _ = strings.Cut(result, "</output>")
	if err := json.Unmarshal([]byte(html.UnescapeString(result)), &seen); err != nil {
		t.Fatalf("%v in %s", err, dom)
	}
	return seen
}

func TestInChromium(t *testing.T) {
	pages := map[string]string{
		"shop": draw(t, logs(shop), 0), "awkward": draw(t, logs(awkward), 0), "logged": draw(t, logs(logged), 0),
		// The inspector must find each kind of fault.
		"faulty": `<!DOCTYPE html><p style="width: 20px; overflow: hidden">clipped</p><p style="margin-left: 350px">beyond</p>
			<p style="line-height: 0">one<br>two</p>`,
	}
	// Counts in the billions, and an axis of years.
	pages["large"] = strings.NewReplacer(">617<", ">6,170,000,000<", ">2,731<", ">2,731,000,000<", ">465<", ">4,650,000,000<").Replace(pages["shop"])
	pages["large"] = regexp.MustCompile(`>\w+ \d Mar<`).ReplaceAllString(pages["large"], ">2026-03-02<")
	seen := render(t, pages)
	faults := strings.Join(seen["faulty"].Unreadable, "\n")
	for _, fault := range []string{`"clipped" is clipped`, `"beyond" is off screen`, `"one" overlaps "two"`} {
		if !strings.Contains(faults, "at 360 px, "+fault) {
			t.Errorf("the inspector misses that %s: %s", fault, faults)
		}
	}
	delete(pages, "faulty")
	for name := range pages {
		t.Run(name, func(t *testing.T) { expectReadableAndInert(t, seen[name]) })
	}
	for name, texts := range map[string][]string{
		"awkward": {`"><b>db.</title><script>alert('t\')</script>`, `<img src=x onerror=1>`, `" onmouseover="alert(1)`, `["</code><svg onload=alert(1)>\u202e", 1]`},
		"logged":  {`"</code><img src=x onerror=alert(\"private\")>"`},
	} {
		for _, text := range texts {
			if !slices.Contains(seen[name].Texts, text) {
				t.Errorf("the page %s does not show %s", name, text)
			}
		}
	}
}

func expectReadableAndInert(t *testing.T, seen rendering) {
	for _, fault := range seen.Unreadable {
		t.Error(fault)
	}
	for _, tag := range []string{"script", "img", "iframe", "b", "link"} {
		if slices.Contains(seen.Tags, tag) {
			t.Errorf("the page has a <%s>", tag)
		}
	}
	for _, attribute := range seen.Attributes {
		if strings.HasPrefix(attribute, "on") || attribute == "src" || attribute == "style" {
			t.Errorf("the page has the attribute %s", attribute)
		}
	}
	if !seen.Styled || seen.RunsScripts {
		t.Errorf("styled: %t, runs scripts: %t", seen.Styled, seen.RunsScripts)
	}
}
