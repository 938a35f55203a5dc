// Package page is the spend page. Its files are served as they are written, and
// hold no data: the browser asks /v1/usage, with the key that the visitor types.
package page

import (
	"embed"
	"mime"
	"net/http"
	"path"
)

//go:embed spend.html spend.css spend.js chart.js text.js
var files embed.FS

// policy lets the page load only its own files and call only its own gateway.
// Trusted Types leave its scripts no way to turn a name into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Mount adds the page at /spend. Its links are relative, so it also works under
// a proxy's path prefix.
func Mount(mount func(pattern string, h http.Handler)) {
	mount("GET /spend", serve("spend.html"))
	mount("GET /spend/{$}", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "../spend")
		w.WriteHeader(http.StatusFound)
	}))
	entries, _ := files.ReadDir(".") // Embedded files can always be read.
	for _, entry := range entries {
		if name := entry.Name(); path.Ext(name) != ".html" {
			mount("GET /spend/"+name, serve(name))
		}
	}
}

func serve(name string) http.HandlerFunc {
	content, _ := files.ReadFile(name)
	return func(w http.ResponseWriter, _ *http.Request) {
		h := w.Header()
		h.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		// A page that was kept for the back button would still hold its key.
		h.Set("Cache-Control", "no-store")
		_, _ = w.Write(content)
	}
}
