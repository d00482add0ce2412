/* context.h - what the tokens around a column or a text say about the type that it must have. */
#ifndef SELECT_CONTEXT_H
#define SELECT_CONTEXT_H

#include "query.h"

/* OPERAND_PLAIN, OPERAND_NUMBER or OPERAND_TEXT. */
enum operand_form context_of_column(const struct token *column);
/* The column that a text or another column is compared with, by a sign, BETWEEN or IN; or NULL. */
const struct token *context_peer(const struct token *token);

#endif
