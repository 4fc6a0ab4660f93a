package peak

func burn(kernel string, rounds int) (perRound float64) {
	switch kernel {
	case "avx512":
		burnAVX512(rounds)
		return 12 * 16 * 2
	case "avx2":
		burnAVX2(rounds)
		return 12 * 8 * 2
	default:
		return 0
	}
}

func burnAVX512(rounds int)
func burnAVX2(rounds int)
