!list = !util.list<?>
!row = tensor<?xf32>
!rows = tensor<?x?xf32>

func.func private @tensorlist.reserve(i32) -> !list
func.func private @tensorlist.get(!list, i32) -> !row
func.func private @tensorlist.set(!list, i32, !row)
func.func private @tensorlist.from_tensor(!rows) -> !list
func.func private @tensorlist.concat(!list) -> !row
func.func private @tensorlist.stack(!list) -> !rows

func.func @pick(%rows: !rows, %index: i32) -> !row {
  %list = call @tensorlist.from_tensor(%rows) : (!rows) -> !list
  %row = call @tensorlist.get(%list, %index) : (!list, i32) -> !row
  return %row : !row
}

func.func @running_sums(%rows: !rows, %count: i32) -> !rows {
  %1 = arith.constant 1 : i32
  %list = call @tensorlist.from_tensor(%rows) : (!rows) -> !list
  scf.for %i = %1 to %count step %1 : i32 {
    %before = arith.subi %i, %1 : i32
    %sum = func.call @tensorlist.get(%list, %before) : (!list, i32) -> !row
    %row = func.call @tensorlist.get(%list, %i) : (!list, i32) -> !row
    %next = arith.addf %sum, %row : !row
    func.call @tensorlist.set(%list, %i, %next) : (!list, i32, !row) -> ()
  }
  %sums = call @tensorlist.stack(%list) : (!list) -> !rows
  return %sums : !rows
}

func.func private @pair(%a: !row, %b: !row, %length: i32) -> !list {
  %0 = arith.constant 0 : i32
  %1 = arith.constant 1 : i32
  %list = call @tensorlist.reserve(%length) : (i32) -> !list
  call @tensorlist.set(%list, %1, %b) : (!list, i32, !row) -> ()
  call @tensorlist.set(%list, %0, %a) : (!list, i32, !row) -> ()
  return %list : !list
}

func.func @concat_pair(%a: !row, %b: !row, %length: i32) -> !row {
  %list = call @pair(%a, %b, %length) : (!row, !row, i32) -> !list
  %joined = call @tensorlist.concat(%list) : (!list) -> !row
  return %joined : !row
}

func.func @stack_pair(%a: !row, %b: !row, %length: i32) -> !rows {
  %list = call @pair(%a, %b, %length) : (!row, !row, i32) -> !list
  %stacked = call @tensorlist.stack(%list) : (!list) -> !rows
  return %stacked : !rows
}

// The compiler makes this update in place, and the list must not see it.
func.func @update_a_copy(%rows: !rows) -> (!row, !rows) {
  %0 = arith.constant 0 : i32
  %nines = arith.constant dense<9.0> : tensor<2xf32>
  %list = call @tensorlist.from_tensor(%rows) : (!rows) -> !list
  %row = call @tensorlist.get(%list, %0) : (!list, i32) -> !row
  %updated = tensor.insert_slice %nines into %row[1] [2] [1] : tensor<2xf32> into !row
  %all = call @tensorlist.stack(%list) : (!list) -> !rows
  return %updated, %all : !row, !rows
}
