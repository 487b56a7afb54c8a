#include "queue.h"

/* NULL once the queue is closed and empty. */
static exchange *take_batch(queue *line) {
    pthread_mutex_lock(&line->lock);
    while (line->open && !line->first)
        pthread_cond_wait(&line->changed, &line->lock);
    exchange *batch = line->first;
    if (batch) {
        exchange *last = batch;
        size_t texts = last->count;
        while (last->next && (texts += last->next->count) <= line->batch_texts)
            last = last->next;
        line->first = last->next;
        last->next = NULL;
    }
    pthread_mutex_unlock(&line->lock);
    return batch;
}

static void *work(void *argument) {
    queue *line = argument;
    for (exchange *batch; (batch = take_batch(line));) {
        line->answer(line->context, batch);
        while (batch) {
            struct MHD_Connection *connection = batch->connection;
            batch = batch->next; /* first, since a resumed request may be freed at once */
            line->http->resume_connection(connection);
        }
    }
    return NULL;
}

void queue_open(queue *line) {
    pthread_mutex_init(&line->lock, NULL);
    pthread_cond_init(&line->changed, NULL);
    line->open = true;
    if (pthread_create(&line->thread, NULL, work, line) != 0)
        allocated(NULL);
}

bool queue_add(queue *line, exchange *request) {
    pthread_mutex_lock(&line->lock);
    bool open = line->open;
    if (open) {
        line->http->suspend_connection(request->connection);
        *(line->first ? &line->last->next : &line->first) = request;
        line->last = request;
        pthread_cond_signal(&line->changed);
    }
    pthread_mutex_unlock(&line->lock);
    return open;
}

void queue_close(queue *line) {
    pthread_mutex_lock(&line->lock);
    line->open = false;
    pthread_cond_signal(&line->changed);
    pthread_mutex_unlock(&line->lock);
    pthread_join(line->thread, NULL);
}
