package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/gorilla/websocket"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MessagePack is the websocket subprotocol that carries the same messages as JSON does.
const MessagePack = "canvas.msgpack"

// A codec is a wire format. Both decode to what encoding/json gives with UseNumber,
// so that one piece of code checks every message.
type codec struct {
	name      string
	frameType int
	decode    func(data []byte) (any, error)
	encode    func(w io.Writer, v any) error
}

var (
	jsonCodec    = codec{"JSON", websocket.TextMessage, decodeJSON, encodeJSON}
	msgpackCodec = codec{"MessagePack", websocket.BinaryMessage, decodeMsgpack, encodeMsgpack}
)

var errTrailing = errors.New("more follows the first value")

func decodeJSON(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err = decoder.Decode(&value); err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		err = errTrailing
	}
	return value, err
}

func encodeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

func encodeMsgpack(w io.Writer, v any) error {
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(w)
	encoder.SetCustomStructTag("json")
	encoder.UseCompactInts(true)
	return encoder.Encode(v)
}

func decodeMsgpack(data []byte) (any, error) {
	rest, decoder := bytes.NewReader(data), msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(rest)
	value, err := unpack(decoder, 0)
	if err == nil && rest.Len() > 0 {
		err = errTrailing
	}
	return value, err
}

const maxDepth = 64

// unpack stands in for DecodeInterface, which recurses without limit and allocates
// as much as each length claims.
func unpack(d *msgpack.Decoder, depth int) (any, error) {
	code, err := d.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case depth > maxDepth:
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return unpackMap(d, depth)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		n, err := d.DecodeArrayLen()
		items := []any{}
		for ; err == nil && n > 0; n-- {
			var item any
			item, err = unpack(d, depth+1)
			items = append(items, item)
		}
		return items, err
	case msgpcode.IsBin(code) || msgpcode.IsExt(code):
		return nil, errors.New("binary and extension values have no meaning here")
	}
	value, err := d.DecodeInterfaceLoose()
	switch v := value.(type) {
	case int64, uint64, float64:
		number, err := json.Marshal(v)
		return json.Number(number), err
	case string:
		if !utf8.ValidString(v) {
			return nil, errors.New("a string is not UTF-8")
		}
	}
	return value, err
}

func unpackMap(d *msgpack.Decoder, depth int) (any, error) {
	n, err := d.DecodeMapLen()
	out := fields{}
	for ; err == nil && n > 0; n-- {
		var key string
		if key, err = d.DecodeString(); err == nil {
			out[key], err = unpack(d, depth+1)
		}
	}
	return out, err
}
