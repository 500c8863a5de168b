@ The loops of `dsp.rs`. Each takes the arguments of its method of `Tiles`.
@
@ `sxtb16` widens bytes 0 and 2 of a word to two halves, or with `ror #8` bytes 1 and 3.
@ `smlad` adds the products of two words' halves to a sum.

.syntax unified
.thumb

.macro yuree_function name
    .section .text.\name, "ax", %progbits
    .global \name
    .hidden \name
    .type \name, %function
    .p2align 2
    .thumb_func
\name:
.endm

@ Two words of weights. Only a single load may be unaligned.
.macro yuree_pair aligned, first, second, offset
    .if \aligned
        ldrd \first, \second, [r1, #\offset]
    .else
        ldr \first, [r1, #\offset]
        ldr \second, [r1, #\offset + 4]
    .endif
.endm

@ The next four words of weights.
.macro yuree_four aligned, a, b, c, d
    .if \aligned
        ldm r1!, {\a, \b, \c, \d}
    .else
        .irp word, \a, \b, \c, \d
            ldr \word, [r1], #4
        .endr
    .endif
.endm

@ r0 to, r1 from, r2 step, r3 count. The next pair of the same pixel is 16 bytes on.
yuree_function yuree_dsp_stage
    push {r4, lr}
    lsls r4, r0, #30
    bmi 4f
1:  subs r3, #4
    blo 3f
2:  ldr r4, [r1]
    add r1, r1, r2, lsl #2
    sxtb16 r12, r4
    sxtb16 r4, r4, ror #8
    pkhbt lr, r12, r4, lsl #16
    pkhtb r4, r4, r12, asr #16
    str r4, [r0, #16]
    str lr, [r0], #32
    subs r3, #4
    bhs 2b
3:  adds r3, #4
    beq 5f
    @ The first of a pair, alone.
    ldrsb r4, [r1]
    add r1, r2
    strh r4, [r0], #2
    subs r3, #1
    beq 5f
    @ The second.
4:  ldrsb r4, [r1]
    add r1, r2
    strh r4, [r0], #14
    subs r3, #1
    bne 1b
5:  pop {r4, pc}

@ Two terms of four pixels and two filters. r0 staged, r1 weights, r4 to r11 sums.
.macro yuree_full_step
    ldr r3, [r1], #4
    sxtb16 r2, r3
    sxtb16 r3, r3, ror #8
    ldrd r12, lr, [r0], #8
    smlad r4, r12, r2, r4
    smlad r8, r12, r3, r8
    smlad r5, lr, r2, r5
    smlad r9, lr, r3, r9
    ldrd r12, lr, [r0], #8
    smlad r6, r12, r2, r6
    smlad r10, r12, r3, r10
    smlad r7, lr, r2, r7
    smlad r11, lr, r3, r11
.endm

@ The stack holds: 0 sums, 4 the end of the staged terms, 8 groups, 12 where the loop starts.
@ It has 16 terms, and starts part of the way through when they do not come out even.
yuree_function yuree_dsp_full
    push {r4-r11, lr}
    ldr r4, [sp, #36]
    add r5, r4, r3, lsl #3
    negs r3, r3
    and r3, #12
    @ A step is 13 instructions of four bytes, for two terms.
    movs r6, #13 * 4 / 2
    adr r7, 2f
    adds r7, #1
    mla r7, r3, r6, r7
    mov r6, r2
    mov r2, r0
    push {r2, r5, r6, r7}
1:  ldr r0, [sp, #52]
    ldr r4, [r1], #4
    ldr r8, [r1], #4
    ldr r2, [sp, #12]
    .irp sum, r5, r6, r7
        mov \sum, r4
    .endr
    .irp sum, r9, r10, r11
        mov \sum, r8
    .endr
    bx r2
    .p2align 2
2:  .rept 8
        yuree_full_step
    .endr
    ldr r2, [sp, #4]
    cmp r0, r2
    bne 2b
    ldr r0, [sp]
    ldr r2, [sp, #8]
    stm r0!, {r4-r11}
    subs r2, #1
    str r0, [sp]
    str r2, [sp, #8]
    bne 1b
    add sp, #16
    pop {r4-r11, pc}

@ r0 input, r1 weights, r2 the end of the input, r4 to r7 sums, r8 to r11 eight widened terms.
@ The stack holds: 0 sums, 4 groups.
.macro yuree_dense_loop aligned
1:  ldr r0, [sp, #44]
    yuree_four \aligned, r4, r5, r6, r7
2:  .irp half, 0, 8
        ldr r9, [r0], #4
        ldr r11, [r0], #4
        sxtb16 r8, r9
        sxtb16 r9, r9, ror #8
        sxtb16 r10, r11
        sxtb16 r11, r11, ror #8
        .set .Lyuree_offset, \half
        .irp sum, r4, r5, r6, r7
            yuree_pair \aligned, r12, lr, .Lyuree_offset
            sxtb16 r3, r12
            sxtb16 r12, r12, ror #8
            smlad \sum, r8, r3, \sum
            smlad \sum, r9, r12, \sum
            sxtb16 r3, lr
            sxtb16 lr, lr, ror #8
            smlad \sum, r10, r3, \sum
            smlad \sum, r11, lr, \sum
            .set .Lyuree_offset, .Lyuree_offset + 16
        .endr
    .endr
    adds r1, #64
    cmp r0, r2
    bne 2b
    ldrd r0, r3, [sp]
    stm r0!, {r4-r7}
    subs r3, #1
    strd r0, r3, [sp]
    bne 1b
    add sp, #8
    pop {r4-r11, pc}
.endm

yuree_function yuree_dsp_dense
    push {r0, r2, r4-r11, lr}
    ldr r2, [sp, #44]
    add r2, r3
    lsls r3, r1, #30
    bne.w 9f
    yuree_dense_loop 1
9:  yuree_dense_loop 0

@ Two taps of four filters, whose offsets are in r8 and r9. r0 input, r1 weights, r4 to r7 sums.
.macro yuree_depthwise_step aligned
    ldr r8, [r0, r8]
    ldr r9, [r0, r9]
    pkhbt r12, r8, r9, lsl #16
    pkhtb lr, r9, r8, asr #16
    yuree_four \aligned, r8, r9, r10, r11
    sxtb16 r3, r12
    smlad r4, r3, r8, r4
    sxtb16 r3, r12, ror #8
    smlad r5, r3, r9, r5
    sxtb16 r3, lr
    smlad r6, r3, r10, r6
    sxtb16 r3, lr, ror #8
    smlad r7, r3, r11, r7
.endm

@ The stack holds: 0 sums, 4 groups, 8 the first tap, 48 the end of the taps.
.macro yuree_depthwise_next
    ldrd r8, r3, [sp]
    stm r8!, {r4-r7}
    adds r0, #4
    subs r3, #1
    strd r8, r3, [sp]
    bne 1b
    add sp, #12
    pop {r4-r11, pc}
.endm

.macro yuree_depthwise_loop aligned
1:  ldr r2, [sp, #8]
    yuree_four \aligned, r4, r5, r6, r7
2:  ldrd r8, r9, [r2], #8
    yuree_depthwise_step \aligned
    ldr r3, [sp, #48]
    cmp r2, r3
    bne 2b
    yuree_depthwise_next
.endm

yuree_function yuree_dsp_depthwise
    push {r0, r2, r3, r4-r11, lr}
    ldrd r4, r0, [sp, #48]
    mov r2, r3
    lsls r5, r1, #30
    bne.w 7f
    cmp r4, #10
    bne.w 7f
    @ Nearly all windows are three by three, which is worth unrolling.
1:  yuree_four 1, r4, r5, r6, r7
    .irp pair, 0, 8, 16, 24, 32
        ldrd r8, r9, [r2, #\pair]
        yuree_depthwise_step 1
    .endr
    yuree_depthwise_next
7:  add r3, r3, r4, lsl #2
    str r3, [sp, #48]
    cbnz r5, 8f
    yuree_depthwise_loop 1
8:  yuree_depthwise_loop 0

@ One result: the high word of twice the sum times the multiplier r9, with a rounding, then shifted
@ by r10 and by one more.
.macro yuree_rescale sum, rounding, target
    lsl \sum, \sum, #1
    smmlar \sum, \sum, r9, \rounding
    asr \sum, \sum, r10
    ssat \sum, #8, \sum, asr #1
    strb \sum, [\target], #1
.endm

@ r1 scales, r2 their step, r4 twice the zero point and one. The rounding is left in r11.
.macro yuree_scale
    ldr r9, [r1]
    ldrb r10, [r1, #4]
    add r1, r2
    lsl r11, r4, r10
.endm

@ r0 sums, r3 filters. The rounding of a negative sum is one less.
.macro yuree_finish_loop targets:vararg
1:  yuree_scale
    .irp target, \targets
        ldr r12, [r0], #4
        add lr, r11, r12, asr #31
        yuree_rescale r12, lr, \target
    .endr
    subs r3, #1
    bne 1b
    pop {r4-r11, pc}
.endm

@ r5 to r8 targets. With the least zero point, negative sums saturate however they are rounded.
yuree_function yuree_dsp_finish
    push {r4-r11, lr}
    ldm r0, {r0-r10}
    mla r1, r2, r10, r1
    add r5, r10
    add r4, r4
    adds r4, #1
    cmp r9, #1
    beq 7f
    .irp target, r6, r7, r8
        add \target, r10
    .endr
    cmn r4, #255
    bne 6f
1:  yuree_scale
    ldrd r12, lr, [r0], #8
    yuree_rescale r12, r11, r5
    yuree_rescale lr, r11, r6
    ldrd r12, lr, [r0], #8
    yuree_rescale r12, r11, r7
    yuree_rescale lr, r11, r8
    subs r3, #1
    bne 1b
    pop {r4-r11, pc}
6:  yuree_finish_loop r5, r6, r7, r8
7:  cmn r4, #255
    bne 9f
    lsls r6, r3, #30
    bne 9f
    cmp r2, #0
    beq 9f
1:  ldm r0!, {r2, r6, r7, r8}
    .irp sum, r2, r6, r7, r8
        ldr r9, [r1], #4
        ldrb r10, [r1], #1
        lsl r11, r4, r10
        yuree_rescale \sum, r11, r5
    .endr
    subs r3, #4
    bne 1b
    pop {r4-r11, pc}
9:  yuree_finish_loop r5

.text
