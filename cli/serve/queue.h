/* Slow work, kept off the threads that read sockets. One thread takes the requests in order. Those
 * that arrive while it is busy make its next batch, so a lone request never waits for company. */
#pragma once

#include <pthread.h>

#include "exchange.h"
#include "microhttpd_library.h"

typedef struct {
    /* Writes the reply of each request in a chain. */
    void (*answer)(void *context, exchange *batch);
    void *context;
    size_t batch_texts; /* a request joins a batch only if it then holds no more */
    const microhttpd *http;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    exchange *first, *last;
    bool open;
} queue;

/* Starts a queue whose first four members are set, and the rest zero. */
void queue_open(queue *line);
/* Suspends the request's connection until it has been answered. False once the queue is closed. */
bool queue_add(queue *line, exchange *request);
/* Answers what is waiting, and ends the thread. */
void queue_close(queue *line);
