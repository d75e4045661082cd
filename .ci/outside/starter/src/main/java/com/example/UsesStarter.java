package com.example;

import io.millrace.PoolConfig;
import io.millrace.TaskPool;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

@SpringBootApplication
public class UsesStarter {
    public static void main(String[] args) {
        try (ConfigurableApplicationContext context = SpringApplication.run(
                UsesStarter.class,
                "--spring.main.banner-mode=off",
                "--logging.level.root=error",
                "--millrace.pools.orders.min-threads=1",
                "--millrace.pools.orders.max-threads=7",
                "--millrace.pools.orders.queue-capacity=64")) {
            PoolConfig config = context.getBean("orders", TaskPool.class).config();
            System.out.println(config.name() + " " + config.maxThreads());
        }
    }
}
