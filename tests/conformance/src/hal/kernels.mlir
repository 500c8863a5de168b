// The kernels of the HAL suite. Each workgroup has one thread.

#two_buffers = #hal.pipeline.layout<constants = 2, bindings = [
  #hal.pipeline.binding<storage_buffer>, #hal.pipeline.binding<storage_buffer>]>
#one_buffer = #hal.pipeline.layout<bindings = [#hal.pipeline.binding<storage_buffer>]>

hal.executable.source public @suite {
  hal.executable.export public @scale ordinal(0) layout(#two_buffers)
      count(%device: !hal.device, %x: index, %y: index, %z: index) -> (index, index, index) {
    hal.return %x, %y, %z : index, index, index
  }
  hal.executable.export public @mark ordinal(1) layout(#one_buffer)
      count(%device: !hal.device, %x: index, %y: index, %z: index) -> (index, index, index) {
    hal.return %x, %y, %z : index, index, index
  }

  builtin.module {
    // target[x] = source[x] * factor + addend
    func.func @scale() {
      %factor = hal.interface.constant.load layout(#two_buffers) ordinal(0) : i32
      %addend = hal.interface.constant.load layout(#two_buffers) ordinal(1) : i32
      %source = hal.interface.binding.subspan layout(#two_buffers) binding(0) : memref<64xi32>
      %target = hal.interface.binding.subspan layout(#two_buffers) binding(1) : memref<64xi32>
      %x = hal.interface.workgroup.id[0] : index
      %value = memref.load %source[%x] : memref<64xi32>
      %product = arith.muli %value, %factor : i32
      %sum = arith.addi %product, %addend : i32
      memref.store %sum, %target[%x] : memref<64xi32>
      return
    }

    // visits[z][y][x] += 1
    func.func @mark() {
      %visits = hal.interface.binding.subspan layout(#one_buffer) binding(0) : memref<4x4x4xi32>
      %x = hal.interface.workgroup.id[0] : index
      %y = hal.interface.workgroup.id[1] : index
      %z = hal.interface.workgroup.id[2] : index
      %one = arith.constant 1 : i32
      %before = memref.load %visits[%z, %y, %x] : memref<4x4x4xi32>
      %after = arith.addi %before, %one : i32
      memref.store %after, %visits[%z, %y, %x] : memref<4x4x4xi32>
      return
    }
  }
}
