package configtest

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"weir/pkg/tap"
)

// pipeline is the configuration as one run has it: with sockets for inputs, outputs that discard, and a tap on either side of each step.
type pipeline struct {
	*trails
	inputs, filters, outputs []section
	// plugins are those of Weir's that it loads.
	plugins []string
	// entrances are the first places of the inputs.
	entrances map[*input]*place
	// hasEmitter is true if a step sends records through the filters again.
	hasEmitter bool

	config  *configuration
	cluster cluster
	folder  string
	// omitted steps let every record through. It is nil in the run that counts.
	omitted map[*step]bool
	// multilineFlush must be longer than the lines take. Such a filter's timer goes by the real time, and cuts any record that is open.
	multilineFlush time.Duration
}

var nullOutput = section{}.with("name", "null").with("workers", "0")

func tapAt(plugin, role string) section { return section{}.with("name", plugin).with(tap.Option, role) }

// socketInput is named as its socket in the folder is.
func (p *pipeline) socketInput(name string) section {
	return section{}.with("name", "forward").with("alias", name).with("unix_path", p.folder+"/"+name).with("buffer_max_size", "128M")
}

const clockInput = "weir_test_clock"

func socketOf(number int) string { return fmt.Sprint("input.", number) }

func (p *pipeline) build() {
	c := p.config
	p.trails, p.plugins, p.entrances = newTrails(c.steps), []string{tapPlugin}, map[*input]*place{}
	filters := p.newPlace()
	for i, in := range c.inputs {
		p.entrances[in] = p.newPlace()
		processors, last := p.chain(p.entrances[in], in.processors)
		last.leadsTo = append(last.leadsTo, filters)
		p.inputs = append(p.inputs, append(p.socketInput(socketOf(i)), p.routes(in)...).withProcessors(processors))
	}
	var last *place
	p.filters, last = p.chain(filters, c.filters)
	for i, filter := range p.filters {
		if filter.value(tap.Option) != "" {
			p.filters[i] = filter.with("match", "*")
		}
	}
	last.isLast = true
	for _, out := range c.outputs {
		standIn := append(slices.Clone(nullOutput), out.options...)
		if p.omitted == nil && !slices.Contains(metricsOutputs, out.name) {
			first := p.newPlace()
			processors, end := p.chain(first, out.processors)
			last.leadsTo, end.output, standIn = append(last.leadsTo, first), out, standIn.withProcessors(processors)
		}
		p.outputs = append(p.outputs, standIn)
	}
	for _, at := range p.places {
		if at.joins || at.step != nil && at.step.name == "rewrite_tag" {
			at.leadsTo, p.hasEmitter = append(at.leadsTo, filters), true
		}
	}
	var ticks []section
	for _, plugin := range p.plugins {
		ticks = append(ticks, tapAt(plugin, tap.Tick))
	}
	p.inputs = append(p.inputs, p.socketInput(clockInput).withProcessors(append(ticks, tapAt(tapPlugin, tap.End))))
}

// chain returns the steps with their taps, and the place after them.
func (p *pipeline) chain(at *place, steps []*step) (sections []section, last *place) {
	for _, s := range steps {
		sections = append(sections, tapAt(tapPlugin, strconv.Itoa(at.number)))
		if !p.omitted[s] {
			sections = append(sections, p.optionsOf(s))
		}
		next := p.newPlace()
		at.step, at.joins, at.leadsTo, next.previous = s, s.joinsLines() && !p.omitted[s], []*place{next}, at
		at = next
	}
	return append(sections, tapAt(tapPlugin, strconv.Itoa(at.number))), at
}

func (p *pipeline) optionsOf(s *step) section {
	switch {
	case s.isWeir && !slices.Contains(p.plugins, s.name):
		p.plugins = append(p.plugins, s.name)
	case s.joinsLines():
		return s.options.without("flush_ms").with("flush_ms", fmt.Sprint(p.multilineFlush.Milliseconds()))
	case s.name == "kubernetes" && p.omitted != nil:
		return p.cluster.offline(s.options.without("k8s-logging.exclude"), p.folder)
	case s.name == "kubernetes":
		return p.cluster.offline(s.options, p.folder)
	}
	return s.options
}

// routes returns an input's, leading to the outputs' stand-ins. Weir's filters check them against the input's tag.
func (p *pipeline) routes(in *input) section {
	routes := in.options.only("routes")
	if len(routes) == 0 {
		return nil
	}
	routes = section{routes[0], rewritten(routes[1], "", func(key, name string) string {
		number := slices.IndexFunc(p.config.outputs, func(out *output) bool { return out.isCalled(name) })
		if number < 0 || key != "outputs" && key != "fallback" && key != "to" {
			return name
		}
		return fmt.Sprint("null.", number)
	})}
	if in.hasFixedTag() {
		routes = append(routes, in.options.only("tag")...)
	}
	return routes
}
