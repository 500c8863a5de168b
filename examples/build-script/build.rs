fn main() {
    yuree_compile::embed("model.tflite");
}
