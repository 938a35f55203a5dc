// Command clusteragent stands in for an agent's image. It answers each request
// with a model's reply to its persona, using only what its pod is given.
package main

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: clusteragent ADDRESS PROMPT_FILE")
	}
	server := &http.Server{Addr: os.Args[1], ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Greeted", r.Header.Get("X-Forwarded-Email"))
		if err := answer(w, r, os.Args[2]); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	})}
	log.Fatal(server.ListenAndServe())
}

func answer(w http.ResponseWriter, r *http.Request, promptFile string) error {
	prompt, err := os.ReadFile(promptFile)
	if err != nil {
		return err
	}
	body, err := json.Marshal(struct {
		Model    string              `json:"model"`
		Messages []map[string]string `json:"messages"`
	}{os.Getenv("LLM_MODEL"), []map[string]string{{"role": "user", "content": string(prompt)}}})
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(r.Context(), http.MethodPost, os.Getenv("OPENAI_BASE_URL")+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
	req.Header.Set("Content-Type", "application/json")
	rsp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer rsp.Body.Close()
	w.WriteHeader(rsp.StatusCode)
	_, err = io.Copy(w, rsp.Body)
	return err
}
