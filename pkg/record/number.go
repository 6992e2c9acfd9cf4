package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tinylib/msgp/msgp"
)

// Number is a finite number. Float is always set; Int too if IsInt, so that
// 64-bit integers stay exact.
type Number struct {
	Float float64
	Int   int64
	IsInt bool
}

// IntNumber returns i as a Number.
func IntNumber(i int64) Number { return Number{float64(i), i, true} }

// FloatNumber returns f as a Number, unless it is NaN or infinite.
func FloatNumber(f float64) (Number, bool) {
	return Number{Float: f}, math.Abs(f) <= math.MaxFloat64
}

// Compare returns -1, 0 or 1 as n is less than, equal to or greater than other.
func (n Number) Compare(other Number) int {
	if n.IsInt && other.IsInt {
		return cmp.Compare(n.Int, other.Int)
	}
	return cmp.Compare(n.Float, other.Float)
}

// Add returns the sum, which is an integer while it can be exact.
func (n Number) Add(other Number) Number {
	if sum := n.Int + other.Int; n.IsInt && other.IsInt && (sum > n.Int) == (other.Int > 0) {
		return IntNumber(sum)
	}
	return Number{Float: Finite(n.Float + other.Float)}
}

// Finite clamps a sum that has overflowed, since JSON has no infinity.
func Finite(f float64) float64 { return max(-math.MaxFloat64, min(f, math.MaxFloat64)) }

// Append encodes the number as msgpack.
func (n Number) Append(dst []byte) []byte {
	if n.IsInt {
		return msgp.AppendInt64(dst, n.Int)
	}
	return msgp.AppendFloat64(dst, n.Float)
}

// AppendCount encodes a count, which weights may have made fractional, as an
// integer whenever it is whole.
func AppendCount(dst []byte, count float64) []byte {
	if count == math.Trunc(count) && math.Abs(count) <= 1<<53 {
		return msgp.AppendInt64(dst, int64(count))
	}
	return msgp.AppendFloat64(dst, Finite(count))
}

// Number reads an integer, a finite float, or text that is wholly a decimal number.
func (v Value) Number() (Number, bool) {
	switch v.Kind() {
	case Integer:
		i, unsigned := v.integer()
		if unsigned {
			return Number{Float: float64(uint64(i))}, true
		}
		return IntNumber(i), true
	case Float:
		f, _ := v.Float()
		return FloatNumber(f)
	case Text:
		text, _ := v.Text()
		return ParseNumber(text)
	}
	return Number{}, false
}

// integer decodes an Integer. unsigned says that it is past int64, and is uint64(i).
func (v Value) integer() (i int64, unsigned bool) {
	if len(v) == 1 {
		return int64(int8(v[0])), false
	}
	switch v[0] {
	case 0xcc:
		return int64(v[1]), false
	case 0xcd:
		return int64(binary.BigEndian.Uint16(v[1:])), false
	case 0xce:
		return int64(binary.BigEndian.Uint32(v[1:])), false
	case 0xcf:
		i = int64(binary.BigEndian.Uint64(v[1:]))
		return i, i < 0
	}
	i, _, _ = msgp.ReadInt64Bytes(v)
	return i, false
}

// Float decodes a Float, and says whether it had 32 or 64 bits.
func (v Value) Float() (f float64, bits int) {
	if v[0] == 0xca {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v[1:]))), 32
	}
	return math.Float64frombits(binary.BigEndian.Uint64(v[1:])), 64
}

// ParseNumber reads text that is wholly a decimal number, spaces around it aside.
func ParseNumber(text []byte) (Number, bool) {
	if n, ok := parsePlain(text); ok {
		return n, true
	}
	text = bytes.TrimSpace(text)
	whole, ok := scanDecimal(text)
	if !ok {
		return Number{}, false
	}
	f, err := strconv.ParseFloat(View(text), 64)
	if whole && math.Abs(f) <= 1<<63 { // beyond that, ParseInt would only allocate an error
		if i, err := strconv.ParseInt(View(text), 10, 64); err == nil {
			return IntNumber(i), true
		}
	}
	return Number{Float: f}, err == nil
}

// exactPowers is the powers of ten by which a division rounds as ParseFloat does, given as few digits.
var exactPowers = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parsePlain reads what nearly all numbers in logs are: a few digits, with at most one point.
func parsePlain(text []byte) (Number, bool) {
	if len(text) == 0 || len(text) > len(exactPowers) {
		return Number{}, false
	}
	digits, point := int64(0), -1
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0 && len(text) > 1:
			point = i
		default:
			return Number{}, false
		}
	}
	if point < 0 {
		return IntNumber(digits), true
	}
	return Number{Float: float64(digits) / exactPowers[len(text)-1-point]}, true
}

// scanDecimal checks the syntax first, because strconv also takes hex, "inf"
// and "nan", and allocates an error for the "-" that access logs are full of.
func scanDecimal(text []byte) (whole, ok bool) {
	text = trimSign(text)
	digits := countDigits(text)
	text = text[digits:]
	whole = len(text) == 0
	if len(text) > 0 && text[0] == '.' {
		fraction := countDigits(text[1:])
		digits, text = digits+fraction, text[1+fraction:]
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		exponent := trimSign(text[1:])
		return false, digits > 0 && len(exponent) > 0 && countDigits(exponent) == len(exponent)
	}
	return whole, digits > 0 && len(text) == 0
}

func trimSign(text []byte) []byte {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:]
	}
	return text
}

func countDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}
