package sampling

import (
	"errors"
	"math"
	"strings"

	"weir/pkg/config"
	"weir/pkg/record"
)

// interval is the N of one in N: a number, or a field that has one.
type interval struct {
	fixed float64
	field *record.Field
	wrong *record.Error
}

const longestInterval = math.MaxInt32

func (i *interval) option(fields *record.Fields) config.Value {
	return config.Value{Type: "number or `$field`", Set: func(items []string) error { return i.parse(items[0], fields) }}
}

func (i *interval) parse(text string, fields *record.Fields) (err error) {
	if strings.HasPrefix(text, "$") {
		if i.field, err = config.ParseField(text, fields); i.field != nil {
			i.field.Use = record.Optional // most pods have no such annotation
			i.wrong = i.field.NewError("bad_interval", "is not a number of 1 or more; the record passes")
		}
		return err
	}
	n, isNumber := record.ParseNumber([]byte(text))
	if i.fixed = n.Float; isNumber && isInterval(n.Float) {
		return nil
	}
	return errors.New("must be a number from 1, or a field such as $every; for one record in 10, which is 10%, write 10")
}

func isInterval(n float64) bool { return n >= 1 && n <= longestInterval }

// of returns a record's interval. It is 1 if the field is missing or wrong.
func (i *interval) of(r *record.Record) float64 {
	if i.field == nil {
		return i.fixed
	}
	value := r.Get(i.field)
	if n, isNumber := value.Number(); isNumber && isInterval(n.Float) {
		return n.Float
	}
	if value != nil {
		r.Note(i.wrong)
	}
	return 1
}
