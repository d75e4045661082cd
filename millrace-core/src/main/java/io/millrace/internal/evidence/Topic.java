package io.millrace.internal.evidence;

import io.millrace.Finding;

/** What makes a finding the same one from one diagnosis to the next. */
public record Topic(Finding.Kind kind, String subject) {}
