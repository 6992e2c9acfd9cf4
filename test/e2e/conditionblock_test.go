package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

const notErrors = `condition: {op: and, rules: [{field: "$level", op: neq, value: error}]}`

var infoAndErrors = []string{`{"level":"info"}`, `{"level":"error","n":1}`, `{"level":"info"}`, `{"level":"error","n":2}`}

func TestWhenWorksUnderProcessors(t *testing.T) {
	inAllPlaces(t, logProcessor("sampling", "interval: 1000", `when: level != "error"`), func(t *testing.T, p *Pipeline) {
		flb := p.Start()
		p.Dial().SendJSON("app", infoAndErrors...)
		flb.Stop()
		wantJSON(t, p.Output(), infoAndErrors[1], infoAndErrors[3])
	})
}

func needConditionBlocks(t *testing.T, p *Pipeline, from string) {
	if p.Version() < from {
		t.Skipf("SKIPPED: this needs the condition blocks of Fluent Bit %s", from)
	}
}

func TestAConditionBlockWorksOrIsRefused(t *testing.T) {
	inAllPlaces(t, logProcessor("sampling", "interval: 1000", notErrors), func(t *testing.T, p *Pipeline) {
		needConditionBlocks(t, p, "4")
		if p.Version() < "5" {
			wantRefusal(t, p.Launch(), "Fluent Bit ignores a condition: block", "option when")
			return
		}
		flb := p.Start()
		p.Dial().SendJSON("app", infoAndErrors...)
		flb.Stop()
		wantJSON(t, p.Output(), infoAndErrors[1], infoAndErrors[3])
	})
}

func TestAConditionBlockIsRefusedWhereItWouldStripResources(t *testing.T) {
	t.Parallel()
	block, envelope := logProcessor("sampling", "interval: 2", notErrors), "          - name: opentelemetry_envelope\n"
	afterEnvelope := strings.Replace(block, "logs:\n", "logs:\n"+envelope, 1)
	otlp := func(config string) string { return strings.Replace(config, "name: forward", "name: opentelemetry", 1) }
	for name, config := range map[string]string{
		"input":                otlp(yamlWithProcessors("false", block)),
		"envelope":             yamlWithProcessors("false", afterEnvelope),
		"output":               otlp(yamlWithProcessors("false", logProcessor("grep", "regex: log ."))) + "      processors:\n" + block,
		"output with envelope": yamlWithProcessors("false", "        logs:\n"+envelope) + "      processors:\n" + block,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			needConditionBlocks(t, p, "5")
			wantRefusal(t, p.YAML(config).Launch(), "lose their resource", "option when")
		})
	}
	t.Run("not before an envelope", func(t *testing.T) {
		p := newPipeline(t)
		needConditionBlocks(t, p, "5")
		p.YAML(yamlWithProcessors("false", block+envelope)).Start().Stop()
	})
}

func TestForwardedOTLPRecordsKeepTheirResourceUnderAConditionBlock(t *testing.T) {
	p, agent := newPipeline(t), New(t)
	needConditionBlocks(t, p, "5")
	flb := p.YAML(yamlWithProcessors("false", logProcessor("sampling", "interval: 2", `condition: {op: and, rules: [{field: "$log", op: neq, value: b}]}`)+
		nextProcessor("transaction", "group_by: log", "max_records: 1", "common_fields: service.name"))).Start()
	agent.Classic(Service, otlpInput, Output("forward", "host 127.0.0.1", fmt.Sprint("port ", p.Port), "retain_metadata_in_forward_mode true")).Start()
	postOTLP(t, agent, "shop", otlpLine(failedTrace, "INFO", "a", 0), otlpLine(failedTrace, "INFO", "b", 1))
	for _, result := range p.Await("*", 2) {
		wantEqual(t, "service", result.Fields()["service.name"], "shop")
	}
	flb.Stop()
	wantLogged(t, flb, "OpenTelemetry records pass through unused")
}
