package expression

import "weir/pkg/record"

// CompileForMachine compiles an expression for the virtual machine, even if it has a direct form.
func CompileForMachine(source string, fields *record.Fields) (Condition, error) {
	value, err := compileForMachine(source, fields)
	return func(r *record.Record) bool { return value(r).isTrue() }, err
}

// CompileValueForMachine is CompileValue for the virtual machine.
func CompileValueForMachine(source string, fields *record.Fields) (func(*record.Record) record.Value, error) {
	value, err := compileForMachine(source, fields)
	return func(r *record.Record) record.Value { return value(r).appendEncoded(nil) }, err
}

func compileForMachine(source string, fields *record.Fields) (term, error) {
	c := &compiler{fields: fields}
	tree, err := c.parse(source)
	if err != nil {
		return nil, err
	}
	value := c.program(tree, failureOf(tree, "false"))
	return value, c.err
}

// IsDirect reports whether the whole expression compiles to closures.
func IsDirect(source string) bool {
	c := &compiler{fields: new(record.Fields)}
	tree, err := c.parse(source)
	return err == nil && c.term(tree) != nil
}
