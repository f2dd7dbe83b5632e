//! Writes the C# declarations of the plugin's functions and types.

const SOURCES: [&str; 3] = ["src/lib.rs", "src/boundary.rs", "siege/src/messages.rs"];

fn main() {
    let mut bindings = csbindgen::Builder::default();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        bindings = bindings.input_extern_file(source);
    }
    bindings
        .csharp_namespace("Siege")
        .csharp_dll_name("siege_plugin")
        .csharp_dll_name_if("UNITY_IOS && !UNITY_EDITOR", "__Internal")
        .csharp_class_accessibility("public")
        // Mono's compiler has neither of these.
        .csharp_use_function_pointer(false)
        .csharp_use_nint_types(false)
        .generate_csharp_file("unity/NativeMethods.g.cs")
        .expect("the bindings can be written");
}
