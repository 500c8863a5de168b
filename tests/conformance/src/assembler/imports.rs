//! The signatures with which IREE 3.14 imports the `hal` and `vmvx` modules.
//!
//! They are written down here apart from the runtime's own, so that loading a test module checks them.

pub fn signature(name: &str) -> Option<&'static str> {
    Some(match name {
        "hal.ex.file.from_memory" => "0rIirIIi_r",
        "hal.allocator.select" => "0iiICrID_rI",
        "hal.allocator.allocate" => "0rIiiI_r",
        "hal.allocator.import" => "0riIiirII_r",
        "hal.buffer.assert" => "0rrrIii_v",
        "hal.buffer.allocation.preserve" => "0r_v",
        "hal.buffer.allocation.discard" | "hal.buffer.allocation.is_terminal" => "0r_i",
        "hal.buffer.subspan" => "0rII_r",
        "hal.buffer.length" => "0r_I",
        "hal.buffer.load" => "0rIi_i",
        "hal.buffer.store" => "0irIi_v",
        "hal.buffer_view.create" => "0rIIiiCID_r",
        "hal.buffer_view.assert" => "0rriiCID_v",
        "hal.buffer_view.buffer" => "0r_r",
        "hal.buffer_view.element_type"
        | "hal.buffer_view.encoding_type"
        | "hal.buffer_view.rank" => "0r_i",
        "hal.buffer_view.dim" => "0ri_I",
        "hal.buffer_view.trace" => "0rCrD_v",
        "hal.channel.create" => "0rIIrrii_r",
        "hal.channel.split" => "0riiI_r",
        "hal.channel.rank_and_count" => "0r_ii",
        "hal.command_buffer.create" => "0riiIi_r",
        "hal.command_buffer.finalize" | "hal.command_buffer.end_debug_group" => "0r_v",
        "hal.command_buffer.begin_debug_group" => "0rr_v",
        "hal.command_buffer.execution_barrier" => "0riiI_v",
        "hal.command_buffer.advise_buffer" => "0rrIIIi_v",
        "hal.command_buffer.flush_buffer" | "hal.command_buffer.invalidate_buffer" => "0rirII_v",
        "hal.command_buffer.fill_buffer" => "0rrIIiIiI_v",
        "hal.command_buffer.update_buffer" => "0rrIrIIiI_v",
        "hal.command_buffer.copy_buffer" => "0riirIrIII_v",
        "hal.command_buffer.collective" => "0rriiiirrIIIII_v",
        "hal.command_buffer.dispatch" => "0rrIiiiICiDCiirIID_v",
        "hal.command_buffer.dispatch.indirect" => "0rrIirIICiDCiirIID_v",
        "hal.device.allocator" => "0r_r",
        "hal.device.query.i64" => "0rrr_iI",
        "hal.device.queue.alloca" => "0rIrrIiiII_r",
        "hal.device.queue.dealloca" | "hal.device.queue.execute" => "0rIrrrI_v",
        "hal.device.queue.fill" => "0rIrrrIIIiI_v",
        "hal.device.queue.update"
        | "hal.device.queue.copy"
        | "hal.device.queue.read"
        | "hal.device.queue.write" => "0rIrrrIrIII_v",
        "hal.device.queue.barrier" => "0rIrrI_v",
        "hal.device.queue.execute.indirect" => "0rIrrrICrIID_v",
        "hal.device.queue.flush" => "0rI_v",
        "hal.devices.count" => "0v_i",
        "hal.devices.get" => "0i_r",
        "hal.executable.create" => "0rIrrr_r",
        "hal.executable.lookup.function" => "0rr_I",
        "hal.fence.create" => "0rI_r",
        "hal.fence.join" => "0ICrD_r",
        "hal.fence.query" => "0r_i",
        "hal.fence.signal" => "0r_v",
        "hal.fence.fail" => "0ri_v",
        "hal.fence.await" => "0iICrD_i",
        "vmvx.add.2d.f32" | "vmvx.add.2d.i32" | "vmvx.and.2d.i32" | "vmvx.div.2d.f32"
        | "vmvx.divs.2d.i32" | "vmvx.divu.2d.i32" | "vmvx.mul.2d.f32" | "vmvx.mul.2d.i32"
        | "vmvx.or.2d.i32" | "vmvx.shl.2d.i32" | "vmvx.shrs.2d.i32" | "vmvx.shru.2d.i32"
        | "vmvx.sub.2d.f32" | "vmvx.sub.2d.i32" | "vmvx.xor.2d.i32" => "0rIIIrIIIrIIIII_v",
        "vmvx.abs.2d.f32" | "vmvx.ceil.2d.f32" | "vmvx.ctlz.2d.i32" | "vmvx.exp.2d.f32"
        | "vmvx.floor.2d.f32" | "vmvx.log.2d.f32" | "vmvx.neg.2d.f32" | "vmvx.rsqrt.2d.f32"
        | "vmvx.copy.2d.x8" | "vmvx.copy.2d.x16" | "vmvx.copy.2d.x32" | "vmvx.copy.2d.x64" => {
            "0rIIIrIIIII_v"
        }
        "vmvx.fill.2d.x32" => "0irIIII_v",
        "vmvx.mmt4d" => "0rIIrIIrIIIIIiiii_v",
        "vmvx.pack" => "0rIIIrIIIIIIIIIIi_v",
        "vmvx.unpack" => "0rIIIrIIIIIIIIIi_v",
        "vmvx.query_tile_sizes.2d" => "0IIi_II",
        _ => return None,
    })
}
