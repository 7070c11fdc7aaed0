package lm

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"flowcanvas/internal/lm/lmtest"
)

// FuzzAdapter reaches the safetensors reader, which models share. Only the header varies,
// since any bytes are numbers.
func FuzzAdapter(f *testing.F) {
	m, dir := must(Load(f.Context(), lmtest.Write(f, "llama"), Options{Precision: F32})), f.TempDir()
	must(0, trained(m, []string{"v_proj"}).Save(dir))
	configPath, weightsPath := filepath.Join(dir, AdapterConfigFile), filepath.Join(dir, adapterWeightsFile)
	weights := must(os.ReadFile(weightsPath))
	size := binary.LittleEndian.Uint64(weights)
	f.Add(must(os.ReadFile(configPath)), weights[8:8+size], int64(0))
	f.Add(must(os.ReadFile(configPath)), weights[8:8+size], -9-int64(size))
	for _, tensor := range []string{
		`null`, `{"dtype":"F32","shape":[4611686018427387904,4],"data_offsets":[0,0]}`, `{"dtype":"F32","shape":[1],"data_offsets":[18446744073709551612,0]}`,
		`{"dtype":"F32","shape":[1e9],"data_offsets":[0,4e9]}`, `{"dtype":"","shape":[],"data_offsets":[0]}`,
	} {
		f.Add(must(os.ReadFile(configPath)), []byte(`{"x":`+tensor+`}`), int64(0))
	}
	f.Fuzz(func(t *testing.T, config, header []byte, sizeError int64) {
		file := binary.LittleEndian.AppendUint64(nil, uint64(int64(len(header))+sizeError))
		must(0, os.WriteFile(configPath, config, 0o600))
		must(0, os.WriteFile(weightsPath, append(append(file, header...), weights[8+size:]...), 0o600))
		if a, err := m.LoadAdapter(dir); err == nil && len(allLogits(m, a, randomTokens(1, 2)).Data) == 0 {
			t.Error("the adapter loaded, but gives no logits")
		}
	})
}
