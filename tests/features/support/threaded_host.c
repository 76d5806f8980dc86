// A server on the embed SAPI whose threads start and end while others run, as FrankenPHP's do.
//
// Usage: threaded_host THREADS LIVES REQUESTS SCRIPT
// Each of THREADS places has LIVES threads in turn, and each of those runs the script REQUESTS times. A reply is
// printed in one piece. serve($handler) calls back into the script, for one that stays and handles requests itself.
#include <pthread.h>
#include <sapi/embed/php_embed.h>

enum { kMostThreads = 64, kStackBytes = 2 << 20 };

static int lives;
static int requests;
static const char* script;
static __thread FILE* reply;

static size_t write_reply(const char* bytes, size_t size) { return fwrite(bytes, 1, size, reply ? reply : stdout); }

static ZEND_FUNCTION(serve) {
  zend_fcall_info call;
  zend_fcall_info_cache cache;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "f", &call, &cache) == FAILURE) return;
  call.retval = return_value;
  zend_call_function(&call, &cache);
}

ZEND_BEGIN_ARG_INFO(takes_handler, 0)
ZEND_ARG_INFO(0, handler)
ZEND_END_ARG_INFO()

static const zend_function_entry functions[] = {ZEND_FE(serve, takes_handler) ZEND_FE_END};
static zend_module_entry host_module = {
    STANDARD_MODULE_HEADER, "host", functions, NULL, NULL, NULL, NULL, NULL, "1", STANDARD_MODULE_PROPERTIES,
};

static int start_engine(sapi_module_struct* sapi) { return php_module_startup(sapi, &host_module); }

static void run_request(void) {
  char* text = NULL;
  size_t size = 0;
  reply = open_memstream(&text, &size);
  php_request_startup();
  zend_file_handle file;
  zend_stream_init_filename(&file, script);
  zend_first_try { php_execute_script(&file); }
  zend_end_try();
  zend_destroy_file_handle(&file);
  php_request_shutdown(NULL);
  fclose(reply);
  fwrite(text, 1, size, stdout);
  free(text);
}

// FrankenPHP tells the engine that a thread ends, and Apache does not.
static void* live(void* says_farewell) {
  ts_resource(0);
  for (int request = 0; request < requests; ++request) run_request();
  if (says_farewell != NULL) ts_free_thread();
  return NULL;
}

static void* keep_place(void* unused) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  for (intptr_t life = 0; life < lives; ++life) {
    pthread_t thread;
    pthread_create(&thread, &attributes, live, (void*)(life % 2));
    pthread_join(thread, NULL);
  }
  return NULL;
}

int main(int count, char** arguments) {
  if (count != 5 || atoi(arguments[1]) > kMostThreads) return 2;
  lives = atoi(arguments[2]);
  requests = atoi(arguments[3]);
  script = arguments[4];
  // Before PHP 8.4, opcache runs only under the servers that it knows by name.
  php_embed_module.name = "frankenphp";
  php_embed_module.startup = start_engine;
  php_embed_module.ub_write = write_reply;
  if (php_embed_init(0, NULL) == FAILURE) return 1;
  php_request_shutdown(NULL);

  pthread_t places[kMostThreads];
  for (int place = 0; place < atoi(arguments[1]); ++place) pthread_create(&places[place], NULL, keep_place, NULL);
  for (int place = 0; place < atoi(arguments[1]); ++place) pthread_join(places[place], NULL);

  php_request_startup();
  php_embed_shutdown();
  return 0;
}
