//go:build !amd64

package peak

func burn(string, int) (perRound float64) { return 0 }
