package report_test

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// inspector frames the report, which may run no script itself, and writes down what the browser made of it.
const inspector = `<!DOCTYPE html><link rel="icon" href="data:,"><output></output>
<iframe src="/report" width="1100" height="800" onload="inspect(this.contentDocument, this.contentWindow)"></iframe>
<script>
function inspect(page, view) {
  const all = [...page.querySelectorAll('*')], texts = selector => [...page.querySelectorAll(selector)].map(e => e.textContent);
  const seen = {
    tags: [...new Set(all.map(e => e.localName))],
    attributes: [...new Set(all.flatMap(e => e.getAttributeNames()))],
    texts: [...texts('h2'), ...texts('.name'), ...texts('code')],
    styled: view.getComputedStyle(page.body).maxWidth != 'none',
  };
  page.querySelectorAll('details').forEach(e => e.open = true);
  seen.overflows = page.documentElement.scrollWidth > page.documentElement.clientWidth;
  page.body.append(Object.assign(page.createElement('script'), {text: 'window.ran = true'}));
  seen.runsScripts = view.ran == true;
  document.querySelector('output').textContent = JSON.stringify(seen);
}
</script>`

type rendering struct {
	Tags, Attributes, Texts        []string
	Styled, Overflows, RunsScripts bool
}

func render(t *testing.T, page string) (seen rendering) {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	mysqltest.Require(t, "chromium", err == nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := map[string]string{"/": inspector, "/report": page}[r.URL.Path]
		if !found {
			t.Errorf("the page asked for %s", r.URL)
		}
		_, _ = io.WriteString(w, content)
	}))
	defer server.Close()
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom"}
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

func TestHostileNamesAndKeysStayTextInChromium(t *testing.T) {
	seen := render(t, draw(t, logs(awkward), 0))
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
	for _, text := range []string{
		`"><b>db.</title><script>alert('t\')</script>`, `<img src=x onerror=1>`, `" onmouseover="alert(1)`,
		`["</code><svg onload=alert(1)>\u202e", 1]`,
	} {
		if !slices.Contains(seen.Texts, text) {
			t.Errorf("the page does not show %s", text)
		}
	}
	if !seen.Styled || seen.Overflows || seen.RunsScripts {
		t.Errorf("styled: %t, overflows: %t, runs scripts: %t", seen.Styled, seen.Overflows, seen.RunsScripts)
	}
}
