// Invented patients.
export const EXAMPLES = {
  "Chest pain":
    "58-year-old man with sharp chest pain since this morning, worse on breathing in. Short of breath and possibly a " +
    "little dizzy. Smoker. No fever, cough or wheeze.\n\nHR 108, BP 132/84.",
  "Child with belly pain":
    "12F, abdominal pain since yesterday. It started around the navel and moved to the right lower abdomen. Off her " +
    "food, vomited twice. No diarrhoea or dysuria.\n\nT 38.1. Tender in the right iliac fossa.",
  "Patient's own words":
    "I'm a 34 year old woman and I keep getting a throbbing headache on one side. Light hurts my eyes and I feel sick " +
    "with it. I don't have a fever or a stiff neck. My mother has migraines.",
  Shorthand: "74M c/o SOB on exertion x3/52, orthopnoea, bilat ankle swelling. No CP, no fever. PMH HTN, MI. Bibasal crackles.",
  "Parent's message": "My son is 2 and woke up with a barking cough and a hoarse voice. He has had a runny nose for two days. No drooling.",
};
