package com.example;

import io.millrace.TaskPool;

public final class UsesCore {
    private UsesCore() {}

    public static void main(String[] args) {
        try (TaskPool pool = TaskPool.builder("outside").build()) {
            int answer = pool.submit(() -> 6 * 7).join();
            System.out.println(answer + " " + TaskPool.class.getModule().getName());
        }
    }
}
