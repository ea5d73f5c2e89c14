#include "textflag.h"

TEXT ·Spinning(SB), NOSPLIT, $0-0
	PAUSE
	RET

TEXT ·WillWrite(SB), NOSPLIT, $0-16
	MOVQ first+0(FP), AX
	MOVQ length+8(FP), CX

line:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	ADDQ $64, AX
	SUBQ $64, CX
	JG   line
	RET
