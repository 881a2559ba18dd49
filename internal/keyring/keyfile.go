package keyring

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

var le = binary.LittleEndian

const pluginHeader = "Keyring file version:"

// parseKeys never quotes the text in an error.
func parseKeys(text []byte) (keys map[string][]byte, err error) {
	switch trimmed := bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); {
	case bytes.HasPrefix(text, []byte(pluginHeader)):
		keys, err = parsePluginFile(text)
	case bytes.HasPrefix(trimmed, []byte("{")):
		keys, err = parseComponentFile(trimmed)
	case bytes.HasPrefix(text, []byte("Salted__")):
		err = errors.New("the key file is itself encrypted: give what openssl enc -d -aes-256-cbc -md sha1 makes of it, which may be a pipe")
	default:
		keys, err = parseMariaDBFile(string(trimmed))
	}
	if err == nil && len(keys) == 0 {
		err = errors.New("it holds no keys")
	}
	return keys, err
}

// parseComponentFile reads the JSON of component_keyring_file.
func parseComponentFile(text []byte) (map[string][]byte, error) {
	var file struct {
		Elements []struct {
			ID   string `json:"data_id"`
			User string `json:"user"`
			Data string `json:"data"`
		} `json:"elements"`
		// Path is set in the component's settings, which lie in a file of nearly the same name.
		Path string `json:"path"`
	}
	damaged := errors.New("it is damaged: it starts as the JSON of component_keyring_file, and does not go on so")
	if json.Unmarshal(text, &file) != nil {
		return nil, damaged
	}
	if file.Path != "" {
		return nil, fmt.Errorf("it has only the keyring's settings: the keys are in %s", file.Path)
	}
	keys := map[string][]byte{}
	for _, element := range file.Elements {
		key, err := hex.DecodeString(element.Data)
		if err != nil {
			return nil, damaged
		}
		if element.User == "" {
			keys[element.ID] = key
		}
	}
	return keys, nil
}

// parsePluginFile reads the file of the keyring_file plugin. A record's size takes in its padding.
//
//	"Keyring file version:2.0" records "EOF" sha256(32)
//	each record: size(8) id_length(8) type_length(8) user_length(8) key_length(8) id type user key
func parsePluginFile(text []byte) (map[string][]byte, error) {
	const version, trailer, lengthsSize = "2.0", "EOF", 5 * 8
	const mask = "*305=Ljt0*!@$Hnm(*-9-w;:" // The key is XORed with this, over and over.
	damaged := errors.New("it is damaged or cut short: it starts as a file of the keyring_file plugin, and does not go on so")
	records, known := bytes.CutPrefix(text, []byte(pluginHeader+version))
	records, ends := bytes.CutSuffix(records[:max(0, len(records)-sha256.Size)], []byte(trailer))
	if !known || !ends {
		return nil, damaged
	}
	keys := map[string][]byte{}
	for len(records) > 0 {
		if len(records) < lengthsSize || le.Uint64(records) < lengthsSize || le.Uint64(records) > uint64(len(records)) {
			return nil, damaged
		}
		var fields [4][]byte
		rest := records[lengthsSize:le.Uint64(records)]
		for i := range fields {
			length := le.Uint64(records[8*(i+1):])
			if length > uint64(len(rest)) {
				return nil, damaged
			}
			fields[i], rest = rest[:length], rest[length:]
		}
		if id, user, key := fields[0], fields[2], bytes.Clone(fields[3]); len(user) == 0 {
			for i := range key {
				key[i] ^= mask[i%len(mask)]
			}
			keys[string(id)] = key
		}
		records = records[le.Uint64(records):]
	}
	return keys, nil
}

// parseMariaDBFile reads lines of ID;HEX. As in the server, whatever follows the key on its line is a comment.
func parseMariaDBFile(text string) (map[string][]byte, error) {
	keys := map[string][]byte{}
	for number, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		idText, keyText, _ := strings.Cut(line, ";")
		id, err := strconv.ParseUint(idText, 10, 32)
		key, _ := hex.DecodeString(keyText) // It gives the bytes before a fault.
		if err != nil || len(key) != 16 && len(key) != 24 && len(key) != 32 {
			return nil, fmt.Errorf("it is no keyring of MySQL's, and line %d is not ID;KEY, as in a key file of MariaDB's", number+1)
		}
		keys[strconv.FormatUint(id, 10)] = key
	}
	return keys, nil
}
