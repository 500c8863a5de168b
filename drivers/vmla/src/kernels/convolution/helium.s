@ The loops of `helium.rs`. Each takes the arguments of its method of `Tiles`.
@
@ `vmladava` adds the products of two vectors to a register, whose number must be even.

.syntax unified
.thumb

.macro yuree_vector_function name
    .section .text.\name, "ax", %progbits
    .global \name
    .hidden \name
    .type \name, %function
    .p2align 2
    .thumb_func
\name:
.endm

@ r0 to, r1 from, r2 step, r3 count
yuree_vector_function yuree_helium_stage
    push {lr}
    mov r12, r0
    add r0, r3
    cbz r2, 2f
    dlstp.8 lr, r3
1:  vldrb.u8 q0, [r1], #16
    vstrb.8 q0, [r12], #16
    letp lr, 1b
    pop {pc}
2:  ldr r1, [r1]
    vdup.8 q0, r1
    dlstp.8 lr, r3
3:  vstrb.8 q0, [r12], #16
    letp lr, 3b
    pop {pc}

@ Sixteen terms of two filters, whose weights are in q0 and q1.
.macro yuree_vector_pixel staged, first, second
    vldrb.u8 q2, [\staged], #16
    vmladava.s8 \first, q2, q0
    vmladava.s8 \second, q2, q1
.endm

.macro yuree_vector_step
    yuree_vector_pixel r3, r0, r8
    yuree_vector_pixel r7, r2, r10
    yuree_vector_pixel r9, r4, r12
    yuree_vector_pixel r11, r6, lr
.endm

@ r1 weights, r5 the terms that are left.
@ The stack holds: 0 sums, 4 groups, 8 the four pixels' staged terms, 24 their number.
yuree_vector_function yuree_helium_full
    push {r3-r11, lr}
    ldr r4, [sp, #40]
    adds r5, r4, r3
    adds r6, r5, r3
    adds r7, r6, r3
    push {r0, r2, r4-r7}
    @ The lanes of the last vector that are past the terms.
    and r3, #15
    vctp.8 r3
    vpnot
1:  ldrd r3, r7, [sp, #8]
    ldrd r9, r11, [sp, #16]
    ldr r5, [sp, #24]
    ldr r0, [r1], #4
    ldr r8, [r1], #4
    .irp sum, r2, r4, r6
        mov \sum, r0
    .endr
    .irp sum, r10, r12, lr
        mov \sum, r8
    .endr
    subs r5, #16
    blo 3f
2:  vld20.8 {q0, q1}, [r1]
    vld21.8 {q0, q1}, [r1]!
    yuree_vector_step
    subs r5, #16
    bhs 2b
3:  adds r5, #16
    beq 4f
    vld20.8 {q0, q1}, [r1]
    vld21.8 {q0, q1}, [r1]
    add r1, r1, r5, lsl #1
    vpstt
    vmovt.i8 q0, #0
    vmovt.i8 q1, #0
    yuree_vector_step
4:  ldrd r3, r5, [sp]
    stm r3!, {r0, r2, r4, r6, r8, r10, r12, lr}
    subs r5, #1
    strd r3, r5, [sp]
    bne 1b
    add sp, #28
    pop {r4-r11, pc}

@ r0 sums, r1 weights, r2 groups, r3 vectors, r5 input.
yuree_vector_function yuree_helium_dense
    push {r4-r10, lr}
    lsrs r3, #4
1:  ldr r5, [sp, #32]
    .irp sum, r4, r6, r8, r10
        ldr \sum, [r1], #4
    .endr
    dls lr, r3
2:  vldrb.u8 q0, [r5], #16
    .irp sum, r4, r6, r8, r10
        vldrb.u8 q1, [r1], #16
        vmladava.s8 \sum, q0, q1
    .endr
    le lr, 2b
    stm r0!, {r4, r6, r8, r10}
    subs r2, #1
    bne 1b
    pop {r4-r10, pc}

@ r0 sums, r1 weights, r2 groups, r3 taps, r4 pairs of them, r5 input. Each lane has a filter's
@ sum in q0, and two of its weights in q3.
yuree_vector_function yuree_helium_depthwise
    push {r4-r7, lr}
    ldrd r4, r5, [sp, #20]
    lsrs r4, #1
1:  vldrb.u8 q0, [r1], #16
    mov r12, r3
    dls lr, r4
2:  ldrd r6, r7, [r12], #8
    add r6, r5
    add r7, r5
    vldrb.s32 q1, [r6]
    vldrb.s32 q2, [r7]
    vldrb.u8 q3, [r1], #16
    vmullb.s16 q1, q1, q3
    vshr.s32 q3, q3, #16
    vmul.i32 q2, q2, q3
    vadd.i32 q0, q0, q1
    vadd.i32 q0, q0, q2
    le lr, 2b
    vstrw.32 q0, [r0], #16
    adds r5, #4
    subs r2, #1
    bne 1b
    pop {r4-r7, pc}

@ Leaves in q1 the bytes of the next four sums at r0, with the zero point r4.
.macro yuree_vector_rescale multiplier, shift
    vldrw.u32 q0, [r0], #16
    vqrdmulh.s32 q1, q0, \multiplier
    vshr.s32 q0, q0, #31
    vadd.i32 q1, q1, q0
    vrshl.s32 q1, \shift
    vadd.i32 q1, q1, r4
    vqmovnb.s32 q1, q1
    vqmovnb.s16 q1, q1
.endm

@ r1 scales, r2 their step, r3 filters, r5 a target. A vector is four pixels, or else four filters.
yuree_vector_function yuree_helium_finish
    push {r4-r7, lr}
    vldrw.u32 q2, [r0, #20]
    ldrd r6, r7, [r0, #36]
    ldm r0, {r0-r5}
    mla r1, r2, r7, r1
    cmp r6, #1
    beq 2f
    dls lr, r3
1:  ldr r5, [r1]
    ldrsb r6, [r1, #4]
    add r1, r2
    mvns r6, r6
    yuree_vector_rescale r5, r6
    vstrb.32 q1, [r7, q2]
    adds r7, #1
    le lr, 1b
    pop {r4-r7, pc}
2:  vpush {d8-d9}
    add r5, r7
    @ The offsets of the four bytes of each multiplier in q3, and of each shift in q2.
    movs r6, #0
    vidup.u32 q2, r6, #1
    vmul.i32 q2, q2, r2
    mov r6, #0x01010101
    vmul.i32 q3, q2, r6
    movw r6, #0x0100
    movt r6, #0x0302
    vadd.i32 q3, q3, r6
    movs r6, #4
    vadd.i32 q2, q2, r6
    dlstp.32 lr, r3
3:  vldrb.u8 q1, [r1, q3]
    vldrb.s32 q4, [r1, q2]
    add r1, r1, r2, lsl #2
    vmvn q4, q4
    yuree_vector_rescale q1, "q1, q4"
    vstrb.32 q1, [r5], #4
    letp lr, 3b
    vpop {d8-d9}
    pop {r4-r7, pc}

.text
