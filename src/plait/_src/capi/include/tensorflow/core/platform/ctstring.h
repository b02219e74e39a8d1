/* TF_TString, the 24-byte cell of a string tensor. Its layout is ABI: clients compile it in.
 *
 * The low two bits of the first byte give the kind, and each size field is `length << 2 | kind`.
 * All zero is the empty string. Text may hold NULs. When memory runs out, a function leaves the
 * string as it was, and gives NULL if it gives a pointer. */
#ifndef TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "plait's strings need a little-endian machine."
#endif

typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0,
  TF_TSTR_LARGE = 1,
  TF_TSTR_OFFSET = 2,
  TF_TSTR_VIEW = 3,
  TF_TSTR_TYPE_MASK = 3
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

/* Keeps the text of a view alive, by counting references. */
typedef struct TStringOwnerCApi {
  void (*ref)(struct TStringOwnerCApi* self);
  bool (*unref)(struct TStringOwnerCApi* self);
  void* obj;
} TStringOwnerCApi;

/* Text in the cell, with a NUL after it. */
typedef struct TF_TString_Small {
  uint8_t size;
  char str[TF_TString_SmallCapacity + 1];
} TF_TString_Small;

/* Text in `cap + 1` bytes from malloc, with a NUL after it. */
typedef struct TF_TString_Large {
  size_t size;
  size_t cap;
  char* ptr;
} TF_TString_Large;

/* Text that lies `offset` bytes past the start of the cell. */
typedef struct TF_TString_Offset {
  uint32_t size;
  uint32_t offset;
  uint32_t count;
} TF_TString_Offset;

/* Somebody else's text. The owner may be NULL. */
typedef struct TF_TString_View {
  size_t size;
  const char* ptr;
  TStringOwnerCApi* owner_ref;
} TF_TString_View;

typedef struct TF_TString_Raw {
  uint8_t raw[24];
} TF_TString_Raw;

typedef struct TF_TString {
  union {
    TF_TString_Small smll;
    TF_TString_Large large;
    TF_TString_Offset offset;
    TF_TString_View view;
    TF_TString_Raw raw;
  } u;
} TF_TString;

/* Leaves room for the kind's two bits, and for rounding up. */
#define PLAIT_LONGEST_STRING (~(size_t)0 >> 3)

static inline void TF_TString_Init(TF_TString* string) { memset(string, 0, sizeof *string); }

static inline TF_TString_Type TF_TString_GetType(const TF_TString* string) {
  return (TF_TString_Type)(string->u.raw.raw[0] & 3);
}

static inline size_t TF_TString_GetSize(const TF_TString* string) {
  TF_TString_Type kind = TF_TString_GetType(string);
  if (kind == TF_TSTR_SMALL) return (size_t)string->u.smll.size >> 2;
  if (kind == TF_TSTR_OFFSET) return string->u.offset.size >> 2;
  return string->u.large.size >> 2;
}

/* 0 if the text is not the string's own. */
static inline size_t TF_TString_GetCapacity(const TF_TString* string) {
  TF_TString_Type kind = TF_TString_GetType(string);
  if (kind == TF_TSTR_SMALL) return TF_TString_SmallCapacity;
  return kind == TF_TSTR_LARGE ? string->u.large.cap : 0;
}

static inline const char* TF_TString_GetDataPointer(const TF_TString* string) {
  TF_TString_Type kind = TF_TString_GetType(string);
  if (kind == TF_TSTR_SMALL) return string->u.smll.str;
  if (kind == TF_TSTR_OFFSET) return (const char*)string + string->u.offset.offset;
  return kind == TF_TSTR_LARGE ? string->u.large.ptr : string->u.view.ptr;
}

/* A string that had something to release becomes empty, so a second call is harmless. */
static inline void TF_TString_Dealloc(TF_TString* string) {
  TF_TString_Type kind = TF_TString_GetType(string);
  if (kind == TF_TSTR_LARGE) {
    free(string->u.large.ptr);
    TF_TString_Init(string);
  } else if (kind == TF_TSTR_VIEW && string->u.view.owner_ref) {
    string->u.view.owner_ref->unref(string->u.view.owner_ref);
    TF_TString_Init(string);
  }
}

/* Makes the string `size` bytes of its own, with room for `room`, of which the first `kept` come
 * from `text`. That may lie in the string itself. */
static inline char* plait_rebuild_string(TF_TString* string, const char* text, size_t kept,
                                         size_t size, size_t room) {
  TF_TString fresh;
  char* bytes = fresh.u.smll.str;
  if (room > PLAIT_LONGEST_STRING || size > room || kept > size) return NULL;
  TF_TString_Init(&fresh);
  if (room <= TF_TString_SmallCapacity) {
    fresh.u.smll.size = (uint8_t)(size << 2);
    if (kept) memcpy(bytes, text, kept);
    TF_TString_Dealloc(string);
    *string = fresh;
    return string->u.smll.str;
  }
  if (TF_TString_GetType(string) == TF_TSTR_LARGE && room <= string->u.large.cap) {
    bytes = string->u.large.ptr;
    if (kept && text != bytes) memmove(bytes, text, kept);
  } else {
    bytes = (char*)malloc((room | 15) + 1);
    if (!bytes) return NULL;
    if (kept) memcpy(bytes, text, kept);
    TF_TString_Dealloc(string);
    string->u.large.cap = room | 15;
    string->u.large.ptr = bytes;
  }
  string->u.large.size = size << 2 | 1;
  bytes[size] = '\0';
  return bytes;
}

static inline void TF_TString_Copy(TF_TString* string, const char* text, size_t size) {
  plait_rebuild_string(string, text, size, size, size);
}

static inline char* TF_TString_ResizeUninitialized(TF_TString* string, size_t size) {
  size_t before = TF_TString_GetSize(string);
  const char* text = TF_TString_GetDataPointer(string);
  return plait_rebuild_string(string, text, before < size ? before : size, size, size);
}

static inline char* TF_TString_Resize(TF_TString* string, size_t size, char filler) {
  size_t before = TF_TString_GetSize(string);
  char* bytes = TF_TString_ResizeUninitialized(string, size);
  if (bytes && size > before) memset(bytes + before, filler, size - before);
  return bytes;
}

/* Copies the text first if it is not the string's own. */
static inline char* TF_TString_GetMutableDataPointer(TF_TString* string) {
  if (TF_TString_GetType(string) == TF_TSTR_LARGE) return string->u.large.ptr;
  return TF_TString_ResizeUninitialized(string, TF_TString_GetSize(string));
}

static inline void TF_TString_Reserve(TF_TString* string, size_t room) {
  size_t size = TF_TString_GetSize(string);
  if (room <= TF_TString_SmallCapacity) return;
  plait_rebuild_string(string, TF_TString_GetDataPointer(string), size, size,
                       room > size ? room : size);
}

/* Grows by doubling, so that many appends take linear time. */
static inline void TF_TString_ReserveAmortized(TF_TString* string, size_t room) {
  size_t before = TF_TString_GetCapacity(string);
  if (room > before) TF_TString_Reserve(string, room > 2 * before ? room : 2 * before);
}

static inline void TF_TString_AppendN(TF_TString* string, const char* text, size_t size) {
  size_t before = TF_TString_GetSize(string);
  /* Growing moves the text if it is part of the string. */
  uintptr_t place = (uintptr_t)text - (uintptr_t)TF_TString_GetDataPointer(string);
  char* bytes;
  if (!size || size > PLAIT_LONGEST_STRING) return;
  TF_TString_ReserveAmortized(string, before + size);
  bytes = TF_TString_ResizeUninitialized(string, before + size);
  if (bytes) memmove(bytes + before, place < before ? bytes + place : text, size);
}

static inline void TF_TString_Append(TF_TString* string, const TF_TString* other) {
  TF_TString_AppendN(string, TF_TString_GetDataPointer(other), TF_TString_GetSize(other));
}

static inline void TF_TString_AssignViewWithOwner(TF_TString* string, const char* text, size_t size,
                                                  TStringOwnerCApi* owner) {
  if (owner) owner->ref(owner);
  TF_TString_Dealloc(string);
  string->u.view.size = size << 2 | 3;
  string->u.view.ptr = text;
  string->u.view.owner_ref = owner;
}

static inline void TF_TString_AssignView(TF_TString* string, const char* text, size_t size) {
  TF_TString_AssignViewWithOwner(string, text, size, NULL);
}

/* Copies text that `other` owns, and views text that it does not. */
static inline void TF_TString_Assign(TF_TString* string, const TF_TString* other) {
  TF_TString_Type kind = TF_TString_GetType(other);
  const char* text = TF_TString_GetDataPointer(other);
  size_t size = TF_TString_GetSize(other);
  if (string == other) return;
  if (kind == TF_TSTR_SMALL || kind == TF_TSTR_LARGE) {
    TF_TString_Copy(string, text, size);
  } else {
    TF_TString_AssignViewWithOwner(string, text, size,
                                   kind == TF_TSTR_VIEW ? other->u.view.owner_ref : NULL);
  }
}

/* Takes over a large string or a view, which leaves `other` empty. Otherwise it assigns. */
static inline void TF_TString_Move(TF_TString* string, TF_TString* other) {
  TF_TString_Type kind = TF_TString_GetType(other);
  if (string != other && (kind == TF_TSTR_LARGE || kind == TF_TSTR_VIEW)) {
    TF_TString_Dealloc(string);
    *string = *other;
    TF_TString_Init(other);
  } else {
    TF_TString_Assign(string, other);
  }
}

#endif
