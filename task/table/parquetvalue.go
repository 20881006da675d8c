package table

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
)

const (
	secondsPerDay = 24 * 60 * 60
	clockLayout   = "15:04:05.999999999"
	momentLayout  = time.DateOnly + " " + clockLayout
)

// writeScalar writes what the value means: a date and not a count of days.
func (a *assembler) writeScalar(value parquet.Value, logical format.LogicalTypeValue) {
	switch logical := logical.(type) {
	case *format.DateType:
		a.out = appendQuoted(a.out, time.Unix(integer(value)*secondsPerDay, 0).UTC().Format(time.DateOnly))
	case *format.TimeType:
		a.out = appendQuoted(a.out, moment(integer(value), logical.Unit).Format(clockLayout))
	case *format.TimestampType:
		a.out = appendQuoted(a.out, moment(integer(value), logical.Unit).Format(momentLayout))
	case *format.DecimalType:
		a.out = append(a.out, decimal(value, logical.Scale)...)
	case *format.Float16Type:
		a.out = appendFloat(a.out, float64(float16.Frombits(binary.LittleEndian.Uint16(value.ByteArray())).Float32()), 32)
	case *format.UUIDType:
		id := value.ByteArray()
		a.out = fmt.Appendf(a.out, `"%x-%x-%x-%x-%x"`, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	case *format.IntType:
		switch {
		case logical.IsSigned:
			a.out = strconv.AppendInt(a.out, integer(value), 10)
		case value.Kind() == parquet.Int32:
			a.out = strconv.AppendUint(a.out, uint64(value.Uint32()), 10)
		default:
			a.out = strconv.AppendUint(a.out, value.Uint64(), 10)
		}
	case *format.StringType:
		a.badText = a.badText || !utf8.Valid(value.ByteArray())
		a.writeText(value.ByteArray())
	default:
		a.writePlain(value)
	}
}

func (a *assembler) writePlain(value parquet.Value) {
	switch value.Kind() {
	case parquet.Boolean:
		a.out = strconv.AppendBool(a.out, value.Boolean())
	case parquet.Int32, parquet.Int64:
		a.out = strconv.AppendInt(a.out, integer(value), 10)
	case parquet.Int96: // Spark's timestamp: nanoseconds, then the Julian day
		const unixEpoch = 2440588
		parts := value.Int96()
		at := time.Unix((int64(parts[2])-unixEpoch)*secondsPerDay, int64(parts[1])<<32|int64(parts[0]))
		a.out = appendQuoted(a.out, at.UTC().Format(momentLayout))
	case parquet.Float:
		a.out = appendFloat(a.out, float64(value.Float()), 32)
	case parquet.Double:
		a.out = appendFloat(a.out, value.Double(), 64)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		if data := value.ByteArray(); utf8.Valid(data) {
			a.writeText(data)
		} else {
			a.out = appendQuoted(a.out, base64.StdEncoding.EncodeToString(data))
		}
	default:
		a.out = append(a.out, "null"...)
	}
}

func (a *assembler) writeText(text []byte) {
	a.out = appendQuoted(a.out, unsafe.String(unsafe.SliceData(text), len(text)))
}

func integer(value parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func moment(count int64, unit format.TimeUnit) time.Time {
	tick := unit.Value.Duration()
	perSecond := int64(time.Second / tick)
	return time.Unix(count/perSecond, count%perSecond*int64(tick)).UTC()
}

// appendFloat takes NaN for a missing value, as pandas does.
func appendFloat(out []byte, number float64, bits int) []byte {
	switch size := math.Abs(number); {
	case math.IsNaN(number):
		return append(out, "null"...)
	case math.IsInf(number, 0):
		return appendQuoted(out, fmt.Sprint(number))
	case size != 0 && (size < 1e-9 || size >= 1e21):
		return strconv.AppendFloat(out, number, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, number, 'f', -1, bits)
}

func decimal(value parquet.Value, scale int32) string {
	const maxScale = 76 // of Arrow's widest decimal; it keeps a damaged schema from asking for billions of digits
	scale = min(max(scale, 0), maxScale)
	digits := new(big.Int)
	if kind := value.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		digits.SetInt64(integer(value))
	} else if data := value.ByteArray(); len(data) > 0 {
		if digits.SetBytes(data); data[0] >= 0x80 { // two's complement
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(digits, unit).FloatString(int(scale))
}
