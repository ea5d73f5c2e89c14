package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/tutti-mpi/tutti/apps/identify/search"
)

type jsonAnswer struct {
	Probe      string          `json:"probe"`
	Match      bool            `json:"match"`
	Threshold  float32         `json:"threshold"`
	Candidates []jsonCandidate `json:"candidates"`
}

type jsonCandidate struct {
	ID    string  `json:"id"`
	Score float32 `json:"score"`
}

type jsonFailure struct {
	Probe string `json:"probe"`
	Error string `json:"error"`
}

func writeJSON(w io.Writer, answer search.Answer) error {
	if answer.Probe.Problem != "" {
		return json.NewEncoder(w).Encode(jsonFailure{answer.Probe.Origin, answer.Probe.Problem})
	}
	line := jsonAnswer{Probe: answer.Probe.Origin, Match: answer.Match(), Threshold: answer.Threshold}
	for _, candidate := range answer.Candidates {
		line.Candidates = append(line.Candidates, jsonCandidate{candidate.ID, candidate.Score})
	}
	return json.NewEncoder(w).Encode(line)
}

// writeTable writes the verdict and the ranked candidates, or nothing for an unusable probe.
func writeTable(w io.Writer, answer search.Answer) error {
	if answer.Probe.Problem != "" {
		return nil
	}
	verdict := "no match"
	if answer.Match() {
		verdict = "match, " + printable(answer.Candidates[0].ID)
	}
	var table strings.Builder
	fmt.Fprintf(&table, "%s: %s (threshold %.3f)\n", printable(answer.Probe.Origin), verdict, answer.Threshold)
	fmt.Fprintf(&table, "  %4s  %5s  %s\n", "#", "score", "print")
	for i, candidate := range answer.Candidates {
		fmt.Fprintf(&table, "  %4d  %5.3f  %s\n", i+1, candidate.Score, printable(candidate.ID))
	}
	_, err := fmt.Fprintln(w, table.String())
	return err
}

// printable quotes a name that could forge a line or command the terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
