/** {@code millrace demo}: a first program on a pool. Start reading at {@link io.millrace.cli.demo.DemoCommand}. */
@NullMarked
package io.millrace.cli.demo;

import org.jspecify.annotations.NullMarked;
