package io.millrace.internal.engine;

/** A runtime made with jlink may lack the module {@code java.management}. The pool then does without it. */
final class Management {
    static final boolean AVAILABLE =
            ModuleLayer.boot().findModule("java.management").isPresent();

    private Management() {}
}
