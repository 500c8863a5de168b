!plane = tensor<?x?xf32>
#each = affine_map<(y, x) -> (y, x)>

// How many of the first `limit` points of each orbit stay within a radius of 2.
func.func @escape_times(%real: !plane, %imaginary: !plane, %counts: tensor<?x?xi32>, %limit: i32) -> tensor<?x?xi32> {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f32
  %four = arith.constant 4.0 : f32
  %times = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%real, %imaginary : !plane, !plane) outs(%counts : tensor<?x?xi32>) {
  ^bb0(%cx: f32, %cy: f32, %first: i32):
    %end:3 = scf.for %i = %0 to %limit step %1 iter_args(%x = %zero, %y = %zero, %count = %first) -> (f32, f32, i32) : i32 {
      %xx = arith.mulf %x, %x : f32
      %yy = arith.mulf %y, %y : f32
      %xy = arith.mulf %x, %y : f32
      %norm = arith.addf %xx, %yy : f32
      %inside = arith.cmpf ole, %norm, %four : f32
      %square_x = arith.subf %xx, %yy : f32
      %square_y = arith.addf %xy, %xy : f32
      %moved_x = arith.addf %square_x, %cx : f32
      %moved_y = arith.addf %square_y, %cy : f32
      %next_x = arith.select %inside, %moved_x, %x : f32
      %next_y = arith.select %inside, %moved_y, %y : f32
      %step = arith.extui %inside : i1 to i32
      %counted = arith.addi %count, %step : i32
      scf.yield %next_x, %next_y, %counted : f32, f32, i32
    }
    linalg.yield %end#2 : i32
  } -> tensor<?x?xi32>
  return %times : tensor<?x?xi32>
}
