#include "textflag.h"

// func mixAVX(out, x, y *float32, outStride, xStride, yStride, rows int, a, b, sums *float32)
TEXT ·mixAVX(SB), NOSPLIT, $0-80
	MOVQ out+0(FP), DI
	MOVQ x+8(FP), SI
	MOVQ y+16(FP), DX
	MOVQ outStride+24(FP), R8
	MOVQ xStride+32(FP), R9
	MOVQ yStride+40(FP), R10
	MOVQ rows+48(FP), CX
	MOVQ a+56(FP), AX
	VMOVUPS (AX), Y0
	MOVQ b+64(FP), AX
	VMOVUPS (AX), Y1

	// Y2 masks the sign off, and Y3 is the sum.
	MOVL $0x7fffffff, AX
	VMOVD AX, X2
	VPSHUFD $0, X2, X2
	VINSERTF128 $1, X2, Y2, Y2
	VXORPS Y3, Y3, Y3

row:
	VMULPS (SI), Y0, Y4
	VMULPS (DX), Y1, Y5
	VADDPS Y5, Y4, Y4
	VMOVUPS Y4, (DI)
	VANDPS Y2, Y4, Y4
	VADDPS Y4, Y3, Y3
	LEAQ (DI)(R8*4), DI
	LEAQ (SI)(R9*4), SI
	LEAQ (DX)(R10*4), DX
	DECQ CX
	JNZ row

	MOVQ sums+72(FP), AX
	VMOVUPS Y3, (AX)
	VZEROUPPER
	RET
