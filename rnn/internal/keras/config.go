package keras

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

// maxLayers bounds a model, far above any that a person builds.
const maxLayers = 1024

// layer is a layer, an operation or a whole model, as Keras serialises it.
type layer struct {
	Module module            `json:"module"`
	Class  string            `json:"class_name"`
	Name   string            `json:"name"`
	Config config            `json:"config"`
	Nodes  []json.RawMessage `json:"inbound_nodes"`

	parent *layer
	// ordinal counts the layers of this class before it in its parent.
	ordinal int
}

// config joins the settings of every class that is read.
type config struct {
	Name  string `json:"name"`
	DType policy `json:"dtype"`
	// Trainable is absent from an operation, such as keras.ops.relu.
	Trainable truth `json:"trainable"`

	Layers  []*layer        `json:"layers"`
	Outputs json.RawMessage `json:"output_layers"`
	Layer   *layer          `json:"layer"`
	Cell    *layer          `json:"cell"`

	BatchShape      []*int `json:"batch_shape"`
	BatchInputShape []*int `json:"batch_input_shape"`

	InputDim   int     `json:"input_dim"`
	OutputDim  int     `json:"output_dim"`
	MaskZero   truth   `json:"mask_zero"`
	MaskValue  float32 `json:"mask_value"`
	NumTokens  int     `json:"num_tokens"`
	NumClasses int     `json:"num_classes"`
	OutputMode string  `json:"output_mode"`

	Units               int             `json:"units"`
	UseBias             truth           `json:"use_bias"`
	Activation          json.RawMessage `json:"activation"`
	RecurrentActivation json.RawMessage `json:"recurrent_activation"`
	ResetAfter          truth           `json:"reset_after"`
	ReturnSequences     truth           `json:"return_sequences"`
	ReturnState         truth           `json:"return_state"`
	GoBackwards         truth           `json:"go_backwards"`
	Stateful            truth           `json:"stateful"`
	TimeMajor           truth           `json:"time_major"`
	ZeroOutputForMask   truth           `json:"zero_output_for_mask"`

	Axis       json.RawMessage `json:"axis"`
	Epsilon    float64         `json:"epsilon"`
	Center     truth           `json:"center"`
	Scale      truth           `json:"scale"`
	RMSScaling truth           `json:"rms_scaling"`

	Alpha         float32  `json:"alpha"`
	NegativeSlope float32  `json:"negative_slope"`
	MaxValue      *float32 `json:"max_value"`
	Threshold     float32  `json:"threshold"`

	// unreadable is why the settings did not decode. It matters only for a
	// class that is read: another may use these keys in its own way.
	unreadable error
}

func (c *config) UnmarshalJSON(data []byte) error {
	type plain config
	if bytes.HasPrefix(data, []byte("[")) {
		// Before Keras 2.2.3, a Sequential model's settings were its layers.
		c.unreadable = json.Unmarshal(data, &c.Layers)
	} else {
		c.unreadable = json.Unmarshal(data, (*plain)(c))
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](c.unreadable); ok && bad.Field != "" {
		c.unreadable = fmt.Errorf("%s cannot be a JSON %s", bad.Field, bad.Value)
	}
	return nil
}

// policy is the name of a dtype policy, which is stored bare or as an object.
type policy string

func (p *policy) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return json.Unmarshal(data, (*string)(p))
	}
	var object struct{ Config struct{ Name, Mode string } }
	err := json.Unmarshal(data, &object)
	*p = policy(object.Config.Mode + object.Config.Name)
	return err
}

func parseConfig(data []byte) (*layer, error) {
	if len(data) > maxConfigBytes {
		return nil, badConfig(fmt.Errorf("it is over the limit of %d MiB", maxConfigBytes>>20))
	}
	data, err := prepare(data)
	if err != nil {
		return nil, badConfig(err)
	}
	root := new(layer)
	if err := json.Unmarshal(data, root); err != nil {
		return nil, badConfig(err)
	}
	return root, nil
}

// prepare bounds the nesting and the number of objects before anything is
// decoded, and turns Python's NaN and Infinity, which are not JSON, into null.
func prepare(data []byte) ([]byte, error) {
	const maxValues = 128 * maxLayers
	out := make([]byte, 0, len(data))
	depth, values, inString := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case inString && c == '\\' && i+1 < len(data):
			out = append(out, c)
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case c == ',':
			values++
		default:
			if word := nonFinite(data[i:]); word > 0 {
				out, i = append(out, "null"...), i+word-1
				continue
			}
		}
		if depth > source.MaxDepth || values > maxValues {
			return nil, errors.New("it is too large or too deeply nested")
		}
		out = append(out, data[i])
	}
	return out, nil
}

func nonFinite(data []byte) int {
	for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
		if bytes.HasPrefix(data, []byte(word)) {
			return len(word)
		}
	}
	return 0
}

// refuse says why a layer puts its model outside what can be stepped.
func (l *layer) refuse(format string, args ...any) error {
	return fmt.Errorf("the layer %q (%q) %s, so the model is %w", l.Config.Name, l.Class, fmt.Sprintf(format, args...), source.ErrNotRecurrent)
}

// lastAxis reports whether the layer's axis is the features, in a tensor of a rank.
func (l *layer) lastAxis(rank int) bool {
	var axis int
	text := bytes.Trim(l.Config.Axis, "[] \n")
	return json.Unmarshal(text, &axis) == nil && (axis == -1 || axis == rank-1)
}
