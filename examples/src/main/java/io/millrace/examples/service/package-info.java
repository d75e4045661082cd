/** A small Spring Boot service, and the comparison of its servers' own threads with Millrace. */
@NullMarked
package io.millrace.examples.service;

import org.jspecify.annotations.NullMarked;
