package io.millrace.internal.support;

/** A runtime made with jlink may lack the module {@code java.management}. The pool then does without it. */
public final class Management {
    public static final boolean AVAILABLE =
            ModuleLayer.boot().findModule("java.management").isPresent();

    private Management() {}
}
