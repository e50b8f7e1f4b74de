package cli

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/galley/galley/rules"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func junitProblemOf(err error) *junitProblem {
	text := strings.Join(errorTexts(err), "\n")
	first, _, _ := strings.Cut(text, "\n")
	return &junitProblem{first, text}
}

// writeJUnit writes playtests as one suite. What kept them from running is a case too, so that no report passes empty.
func writeJUnit(path, name string, played []rules.Played, stopped error) error {
	suite := junitSuite{Name: name}
	if stopped != nil {
		suite.Errors++
		suite.Cases = append(suite.Cases, junitCase{Name: "cook", Class: name, Error: junitProblemOf(stopped)})
	}
	for _, p := range played {
		c := junitCase{Name: p.Label, Class: name, Seconds: fmt.Sprintf("%.3f", p.Duration.Seconds())}
		if p.Err != nil {
			suite.Failures++
			c.Failure = junitProblemOf(p.Err)
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, []byte(xml.Header+string(data)+"\n"))
}
