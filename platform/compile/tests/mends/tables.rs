//! Programs that try many scalar operations in one kernel.

/// `main` takes a tensor of `count` of each of `elements`, and gives a table for each named body.
/// A body takes the elements `%x0`, `%x1`, ... and defines the `i32` of each row: `%y0`, `%y1`, ...
pub fn program(
    count: usize,
    elements: &[&str],
    rows: usize,
    tables: &[(String, String)],
) -> String {
    let inputs = elements
        .iter()
        .enumerate()
        .map(|(index, it)| format!("%input{index}: tensor<{count}x{it}>"));
    let types = vec![format!("tensor<{rows}x{count}xi32>"); tables.len()].join(", ");
    let names = Vec::from_iter(tables.iter().map(|(name, _)| format!("%{name}"))).join(", ");
    let body = String::from_iter(
        tables.iter().map(|(name, body)| table(name, count, elements, body, rows)),
    );
    let inputs = Vec::from_iter(inputs).join(", ");
    format!("func.func @main({inputs}) -> ({types}) {{\n{body} return {names} : {types}\n}}")
}

fn table(name: &str, count: usize, elements: &[&str], body: &str, rows: usize) -> String {
    let list = |item: &dyn Fn(usize, &str) -> String| {
        Vec::from_iter(elements.iter().enumerate().map(|(index, it)| item(index, it))).join(", ")
    };
    let result = format!("tensor<{rows}x{count}xi32>");
    let choices = String::from_iter((1..rows).map(|row| {
        format!(
            "%row{row} = arith.constant {row} : index
            %is{row} = arith.cmpi eq, %row, %row{row} : index
            %z{row} = arith.select %is{row}, %y{row}, {} : i32\n",
            if row == 1 { "%y0".into() } else { format!("%z{}", row - 1) }
        )
    }));
    format!(
        "%empty_{name} = tensor.empty() : {result}
        %{name} = linalg.generic {{
            indexing_maps = [{}, affine_map<(r, i) -> (r, i)>],
            iterator_types = [\"parallel\", \"parallel\"]
        }} ins({} : {}) outs(%empty_{name} : {result}) {{
        ^body({}, %unused: i32):
            {body}
            %row = linalg.index 0 : index
            {choices}
            linalg.yield %z{} : i32
        }} -> {result}\n",
        list(&|_, _| "affine_map<(r, i) -> (i)>".into()),
        list(&|index, _| format!("%input{index}")),
        list(&|_, element| format!("tensor<{count}x{element}>")),
        list(&|index, element| format!("%x{index}: {element}")),
        rows - 1
    )
}
