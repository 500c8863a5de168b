// Runs a model on a ramp of real numbers. Its sizes, scales and arena all come from the model.

#include "board.h"
#include "model.h"

static char arena[MODEL_ARENA_BYTES];

static yuree_status print_scores(yuree_runtime *runtime) {
  yuree_status status;
  yuree_spec input, output;
  if ((status = yuree_add_vmla(runtime, YUREE_ENGINE_FASTEST)) ||
      (status = yuree_load(runtime, model_bytes, MODEL_SIZE)) ||
      (status = yuree_input_spec(runtime, NULL, 0, &input)) ||
      (status = yuree_output_spec(runtime, NULL, 0, &output))) {
    return status;
  }

  // A program's input is written straight into the arena. A module reads it from a buffer of ours.
  void *features = NULL;
  status = yuree_input_buffer(runtime, 0, &features);
  char own[status ? input.value.byte_length : 1];
  if (status) features = own;

  size_t width = input.value.byte_length / input.element_count;
  for (size_t at = 0; at < input.element_count; at++) {
    float real = (float)at / input.element_count;
    if ((status = yuree_quantise(&input, &real, 1, (char *)features + at * width))) return status;
  }
  input.value.data = features;

  yuree_value scores;
  if ((status = yuree_call(runtime, NULL, &input.value, 1)) ||
      (status = yuree_output(runtime, 0, &scores))) {
    return status;
  }
  print_text("scores:");
  width = scores.byte_length / output.element_count;
  for (size_t at = 0; at < output.element_count; at++) {
    float score;
    const char *element = (const char *)scores.data + at * width;
    if ((status = yuree_dequantise(&output, element, 1, &score))) return status;
    print_number(score);
  }
  return YUREE_OK;
}

int main(void) {
  yuree_runtime *runtime;
  yuree_status status = yuree_create(arena, sizeof arena, &runtime);
  if (status || (status = print_scores(runtime))) {
    print_text(*yuree_message(runtime) ? yuree_message(runtime) : yuree_status_text(status));
  }
  print_text("\n");
  yuree_destroy(runtime);
  return status != YUREE_OK;
}
