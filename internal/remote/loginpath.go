package remote

import (
	"bytes"
	"crypto/aes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// loginPath is the group that --login-path names, in lower case, and whether any file has had it.
type loginPath struct {
	name  string
	found bool
}

// loginFile is where mysql_config_editor keeps its options.
func loginFile() string {
	if path := os.Getenv("MYSQL_TEST_LOGIN_FILE"); path != "" {
		return path
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "MySQL", ".mylogin.cnf")
	}
	home, _ := os.UserHomeDir() // Without one, the file is not found.
	return filepath.Join(home, ".mylogin.cnf")
}

// readLoginFile comes after the other files. It fails if none of them has the login path.
func (s optionReader) readLoginFile() error {
	path := loginFile()
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, ok := unscramble(stored)
	if !ok {
		return fmt.Errorf("%s is damaged, or was not made by mysql_config_editor", path)
	}
	if err := s.parse(bytes.NewReader(text), func(string, bool) error { return nil }); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !s.loginPath.found {
		return fmt.Errorf("--login-path: neither %s nor an option file has [%s]: add it with mysql_config_editor set", path, s.loginPath.name)
	}
	return nil
}

// unscramble gives the text of a login file. Each line is encrypted on its own with AES-128-ECB, and padded as in
// PKCS #7. The key is the file's own, folded to 16 bytes by XOR.
//
//	unused(4) key(20), then for each line: length(4) ciphertext
func unscramble(stored []byte) (text []byte, ok bool) {
	const keyAt, linesAt = 4, 24
	if len(stored) < linesAt {
		return nil, len(stored) == 0
	}
	var key [aes.BlockSize]byte
	for i, b := range stored[keyAt:linesAt] {
		key[i%len(key)] ^= b
	}
	block, _ := aes.NewCipher(key[:]) // It fails only for another size of key.
	for rest := stored[linesAt:]; len(rest) > 0; {
		if len(rest) < 4 {
			return nil, false
		}
		length := int(le.Uint32(rest))
		if rest = rest[4:]; length <= 0 || length > len(rest) || length%aes.BlockSize != 0 {
			return nil, false
		}
		line := make([]byte, length)
		for at := 0; at < length; at += aes.BlockSize {
			block.Decrypt(line[at:], rest[at:])
		}
		padding := int(line[length-1])
		if padding == 0 || padding > aes.BlockSize {
			return nil, false
		}
		text, rest = append(text, line[:length-padding]...), rest[length:]
	}
	return text, true
}
